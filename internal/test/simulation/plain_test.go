package simulation

import (
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
	"github.com/coppice/coppice/snapshot"
)

// plain is the plain fold of one world. It is its own projection.Source.
type plain struct {
	w *world.World
	// facts and states are by seq, and never trimmed. states[0] is the world before its first event.
	facts   []*events.Event
	states  []*world.World
	designs *design.Library
}

func newPlain(designs *design.Library) *plain {
	w := world.New()
	return &plain{w: w, facts: []*events.Event{nil}, states: []*world.World{w.Freeze()}, designs: designs}
}

func (p *plain) Designs() *design.Library { return p.designs }

func (p *plain) StateAt(seq uint64) (*world.World, error) { return p.states[seq], nil }

func (p *plain) Staged(hash design.Hash) (*world.World, error) {
	return snapshot.Staged(hash, p.designs)
}

// now returns the present state, frozen.
func (p *plain) now() *world.World { return p.states[len(p.states)-1] }

// add takes the next fact, as the read verb gives it.
func (p *plain) add(fact *events.Event) error {
	if err := p.fold(p.w, fact); err != nil {
		return err
	}
	p.facts = append(p.facts, fact)
	p.states = append(p.states, p.w.Freeze())
	return nil
}

func (p *plain) fold(w *world.World, fact *events.Event) error {
	return projection.Fold(w, p, &stored.Record{Time: fact.Time.AsTime().UnixMicro(), Shard: fact.Shard}, fact)
}

// dump writes out every exported field of a world, a line for each. It owes
// nothing to the snapshot's code, so it shows a field that snapshots forget.
func dump(w *world.World) []string {
	var lines []string
	dumpValue(&lines, "", reflect.ValueOf(w))
	return lines
}

// notState are the fields that may differ between equal worlds: a writer's token, a list of work to look at, and a cache.
var notState = []string{"Owner", "Unswept", "Design"}

func dumpValue(lines *[]string, path string, v reflect.Value) {
	if v.IsZero() {
		return
	}
	switch x := v.Interface().(type) {
	case *design.Manifest:
		*lines = append(*lines, f("%s: %s", path, x.Hash()))
		return
	case proto.Message:
		text, _ := protojson.Marshal(x) // A message that it refuses would be refused on both sides.
		*lines = append(*lines, f("%s: %s", path, text))
		return
	case world.Basis:
		*lines = append(*lines, f("%s: %v", path, x))
		return
	case *world.Table:
		for _, list := range world.Lists {
			dumpValue(lines, f("%s.%d", path, list), reflect.ValueOf(x.Records(list)))
		}
	}
	if keys := v.MethodByName("Keys"); keys.IsValid() { // It is a cow.Map.
		for _, key := range keys.Call(nil)[0].Seq2() {
			*lines = append(*lines, f("%s[%v]", path, key))
			dumpValue(lines, f("%s[%v]", path, key), v.MethodByName("At").Call([]reflect.Value{key})[0])
		}
		return
	}
	dumpByKind(lines, path, v)
}

func dumpByKind(lines *[]string, path string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.Elem().Kind() != reflect.Struct { // A pointer to zero says something.
			*lines = append(*lines, path)
		}
		dumpValue(lines, path, v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(notState, field.Name) {
				dumpValue(lines, path+"."+field.Name, value)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			dumpValue(lines, f("%s[%d]", path, i), v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			dumpValue(lines, f("%s[%v]", path, key), v.MapIndex(key))
		}
	default:
		*lines = append(*lines, f("%s: %v", path, v))
	}
}
