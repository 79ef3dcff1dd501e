package repair

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Loss is the end of a world that a salvage could not save.
type Loss struct {
	World string `json:"world"`
	// Kept is the last seq that is saved, and Had the last that the file told of.
	Kept  uint64 `json:"kept"`
	Had   uint64 `json:"had"`
	Cause string `json:"cause"`
}

// Salvaged says what a salvage saved, and what is missing.
type Salvaged struct {
	Report
	Losses []Loss `json:"losses,omitempty"`
}

var errCutFurther = errors.New("some worlds must end earlier")

// Salvage copies each world of a damaged folder, up to its first fault, to a new one.
// A world's later events are left behind, since they rest on the missing ones.
func Salvage(ctx context.Context, from, to string, progress Progress) (*Salvaged, error) {
	file, err := os.Open(filepath.Join(from, store.FileName))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	carving, err := store.Carve(file)
	if err != nil {
		return nil, err
	}
	s := salvage{ctx: ctx, carving: carving, progress: progress, losses: map[string]Loss{}}
	for err = errCutFurther; errors.Is(err, errCutFurther); {
		err = Build(to, s.fill)
	}
	if err != nil {
		return nil, err
	}
	return &Salvaged{*s.report, slices.SortedFunc(maps.Values(s.losses), func(a, b Loss) int { return cmp.Compare(a.World, b.World) })}, nil
}

type salvage struct {
	ctx      context.Context
	carving  *store.Carving
	progress Progress
	losses   map[string]Loss
	report   *Report
}

func (s *salvage) fill(into *store.Store) error {
	loader := into.NewLoader()
	loader.Wants = func(world string) bool { loss, known := s.losses[world]; return !known || loss.Kept > 0 }
	loader.Keeps = func(world string, record *stored.Record) bool {
		loss, known := s.losses[world]
		return !known || record.Seq <= loss.Kept
	}
	for entry, err := range s.carving.Entries() {
		if err = cmp.Or(err, s.ctx.Err()); err == nil {
			err = loader.Add(entry)
		}
		if err != nil {
			return err
		}
	}
	worlds, err := loader.Finish(nil)
	if err != nil {
		return err
	} else if len(worlds)+len(s.losses) == 0 {
		return errors.New("nothing in the file is sound; restore a backup")
	}
	for name, world := range worlds {
		err = cmp.Or(err, s.examine(into, name, world))
	}
	if err == nil {
		s.report, err = verify(s.ctx, into, s.progress, true)
	}
	if err == nil { // Any world may have lost an end that nothing tells of.
		err = errors.Join(markWorlds(s.ctx, into), noteRestore(into, &events.Action{Detail: `{"salvaged":true}`}))
	}
	return err
}

// examine finds how far a world can be folded, and that it ends with a whole batch.
func (s *salvage) examine(into *store.Store, name string, world *store.Loaded) error {
	head, fault := into.Head(name), world.Fault
	if _, known := s.losses[name]; known {
		return mendHead(into, name)
	}
	kept := head.GetSeq()
	if head != nil {
		r := replay{ctx: s.ctx, store: into, history: history.New(into, slog.New(slog.DiscardHandler)), head: head, progress: func(int) {}}
		if _, err := r.fold(nil); s.ctx.Err() != nil {
			return s.ctx.Err()
		} else if err != nil {
			kept, fault = r.sound, err
		} else if fault != nil && !endsWithWholeBatch(into, head) {
			kept = r.sound
		}
	}
	if fault == nil {
		return nil
	}
	s.losses[name] = Loss{name, kept, world.Goal.Seq, fault.Error()}
	return errCutFurther
}

// endsWithWholeBatch goes by the last batch's receipt, which the loader has taken only if all of the batch is there.
func endsWithWholeBatch(s *store.Store, head *stored.Head) bool {
	for record, err := range s.Records(head.World, max(head.Seq, head.Base+1), head.Seq) {
		if err != nil || len(record.BatchId) == 0 {
			return err == nil
		}
		outcome, _ := s.NewRun(head.World).Outcome([16]byte(record.BatchId))
		return outcome != nil
	}
	return true
}
