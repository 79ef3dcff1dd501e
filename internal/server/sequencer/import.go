package sequencer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// importWorld makes a world from an export that was staged in pieces. They are dropped even if it is refused.
func (t *turn) importWorld(w *Write, head *stored.Head, pieces *stored.Pieces) error {
	name := t.resident.name
	refusal := events.Errorf(events.Invalid, "world %s exists; import under another name", name)
	if head == nil {
		var err error
		if _, refusal, err = t.fillRun(pieces, "imported"); err != nil {
			return err
		}
	}
	if refusal != nil {
		w.err = refusal
		// A new run discards the part that was imported.
		t.run = t.sequencer.store.NewRun(name)
	}
	t.dropPieces(pieces)
	return nil
}

func (t *turn) dropPieces(pieces *stored.Pieces) {
	for _, hash := range pieces.Hashes {
		t.run.DropBlob(store.BlobID{Hash: design.HashFrom(hash), Kind: store.PageBlob})
	}
}

// fillRun reads an export into the turn's run, and returns its state. A refusal is about the export, and says that
// it can't be used in some way. An error is about this node's store.
func (t *turn) fillRun(pieces *stored.Pieces, used string) (*world.World, *events.Error, error) {
	var readers []io.Reader
	for _, hash := range pieces.Hashes {
		piece, err := t.sequencer.store.Blob(design.HashFrom(hash))
		if errors.Is(err, store.ErrNoBlob) {
			return nil, events.Errorf(events.NotFound, "the piece %x is not staged; send the file again", hash), nil
		} else if err != nil {
			return nil, nil, err
		}
		readers = append(readers, bytes.NewReader(piece))
	}
	fault := t.run.Import(io.MultiReader(readers...))
	var state *world.World
	if fault == nil {
		var err error
		if state, fault, err = t.proveRun(); err != nil {
			return nil, nil, err
		}
	}
	if fault != nil {
		return nil, events.Errorf(events.Invalid, "the world can't be %s: %v; "+
			"export it again, from a service that runs this version of Coppice or a later one", used, fault), nil
	}
	return state, nil, nil
}

// proveRun folds the imported world before it is stored, and returns the fault that would keep it from loading.
func (t *turn) proveRun() (state *world.World, fault, err error) {
	base, fault := t.run.NewBase()
	if fault != nil {
		return nil, fault, nil
	}
	brought := map[design.Hash][]byte{}
	for _, blob := range t.run.Blobs() {
		brought[design.HashOf(blob.Data)] = blob.Data
	}
	designs := design.NewLibrary(func(hash design.Hash) ([]byte, error) {
		if data, ok := brought[hash]; ok {
			return data, nil
		}
		// An export that lacks a design is still good where that is stored.
		data, readErr := t.sequencer.store.ReliableBlob(hash)
		if errors.Is(readErr, store.ErrNoBlob) {
			return nil, fmt.Errorf("the file lacks the design %s", hash)
		}
		err = cmp.Or(err, readErr)
		return data, readErr
	})
	state, _, fault = history.Log{Base: base, Records: t.run.Records}.Prove(designs)
	return state, fault, err
}
