package kinds

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
)

// Blob is a stored blob that an event names.
type Blob struct {
	Hash string
	// Holds is traits.Holds_design_hash, Holds_manifest_hash or Holds_state_hash.
	Holds traits.Holds_Value
}

// NamesBlobs reports whether an event of the kind can name a blob.
func (k *Kind) NamesBlobs() bool { return k != Unknown && len(blobPaths[k.Index]) > 0 }

// Blobs lists the blobs that an event can't be folded without, at whatever depth it names them.
func Blobs(event *events.Event) []Blob {
	k := Of(event)
	if !k.NamesBlobs() {
		return nil
	}
	var blobs []Blob
	for _, path := range blobPaths[k.Index] {
		blobs = path.appendFrom(blobs, k.bodyOf(event))
	}
	return blobs
}

// path leads from a message, through its fields, to one that names a blob.
type path []protoreflect.FieldDescriptor

// blobPaths is by the index of the kind. Most kinds have none.
var blobPaths = func() [][]path {
	all := make([][]path, len(All))
	for _, k := range All {
		all[k.Index] = pathsIn(k.field.Message(), nil)
	}
	return all
}()

func pathsIn(message protoreflect.MessageDescriptor, above path) (paths []path) {
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		if slices.Contains(above, field) || field.IsMap() { // A message may hold its own kind.
			continue
		}
		here := append(slices.Clip(above), field)
		switch traits.HeldBy(field) {
		case traits.Holds_design_hash, traits.Holds_manifest_hash, traits.Holds_state_hash:
			paths = append(paths, here)
		case traits.Holds_bulk: // It is staged before the event is ordered, and so not in the log.
		default:
			if field.Message() != nil {
				paths = append(paths, pathsIn(field.Message(), here)...)
			}
		}
	}
	return paths
}

func (p path) appendFrom(blobs []Blob, message protoreflect.Message) []Blob {
	field := p[0]
	if !message.Has(field) {
		return blobs
	}
	values := []protoreflect.Value{message.Get(field)}
	if field.IsList() {
		list := values[0].List()
		values = make([]protoreflect.Value, list.Len())
		for i := range values {
			values[i] = list.Get(i)
		}
	}
	for _, value := range values {
		if len(p) == 1 {
			blobs = append(blobs, Blob{value.String(), traits.HeldBy(field)})
		} else {
			blobs = p[1:].appendFrom(blobs, value.Message())
		}
	}
	return blobs
}
