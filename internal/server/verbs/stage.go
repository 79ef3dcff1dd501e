package verbs

import (
	"errors"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func (c *call) stage(request *events.StageRequest) (*events.Staged, error) {
	var hash design.Hash
	var err error
	switch content := request.Content.(type) {
	case *events.StageRequest_Design:
		hash, err = c.stageDesign(content.Design)
	case *events.StageRequest_Manifest:
		hash, err = c.stageManifest(content.Manifest)
	default:
		err = events.Errorf(events.Invalid, "give a design or a manifest to stage")
	}
	return &events.Staged{Hash: hash.String()}, err
}

func (c *call) stageDesign(d *events.Design) (design.Hash, error) {
	if err := d.Check(); err != nil {
		return design.Hash{}, err
	}
	return c.stageWhole(d, store.DesignBlob, d.GetParts(), func(trial *design.Library, hash design.Hash) error {
		_, err := trial.Described(hash)
		return err
	})
}

func (c *call) stageManifest(m *events.Manifest) (design.Hash, error) {
	if err := m.Check(); err != nil {
		return design.Hash{}, err
	}
	if err := design.CheckRenames(m.GetRenames()); err != nil {
		return design.Hash{}, err
	}
	if err := c.requireStaged(store.DesignBlob, slices.Sorted(maps.Values(m.GetLevels()))...); err != nil {
		return design.Hash{}, err
	}
	return c.stageWhole(m, store.ManifestBlob, m.GetParts(), func(trial *design.Library, hash design.Hash) error {
		_, err := trial.Manifest(hash)
		return err
	})
}

// stageWhole stores content once its parts are known to join, so that whatever is stored can be loaded.
func (c *call) stageWhole(content proto.Message, kind store.BlobKind, parts []string, join func(*design.Library, design.Hash) error) (design.Hash, error) {
	hash, data, err := design.Encode(content)
	if err != nil {
		return hash, err
	}
	if has, err := c.store.HasBlob(hash, kind); has || err != nil {
		return hash, err
	}
	if len(parts) > 0 {
		if err := c.requireStaged(kind, parts...); err != nil {
			return hash, err
		}
		if err := c.reserveToJoin(parts); err != nil {
			return hash, err
		}
		defer c.release()
		err := join(design.NewLibrary(func(h design.Hash) ([]byte, error) {
			if h == hash {
				return data, nil
			}
			return c.store.Blob(h)
		}), hash)
		if errors.Is(err, design.ErrMalformed) {
			return hash, events.Errorf(events.Invalid, "%v", err)
		} else if err != nil {
			return hash, err
		}
	}
	return hash, c.order.Stage(store.Blob{Kind: kind, Data: data})
}

// maxRepeatedBytes allows for the largest component all in one stack, whose pages are equal.
// Beyond that, repeats only make a small request large.
const maxRepeatedBytes = 64 << 20

// reserveToJoin holds the memory that joining some staged parts takes, or refuses them before any is decoded.
func (c *call) reserveToJoin(parts []string) error {
	sizes := map[design.Hash]int64{}
	var total, repeated int64
	for _, part := range parts {
		hash := design.ParseHash(part)
		size, seen := sizes[hash]
		if seen {
			repeated += size
		} else {
			data, err := c.store.Blob(hash)
			if err != nil {
				return err
			}
			size = int64(len(data))
			sizes[hash] = size
		}
		total += size
		switch {
		case repeated > maxRepeatedBytes:
			return events.Errorf(events.TooLarge,
				"parts: those that are named again add more than %d MiB; name each part once", maxRepeatedBytes>>20)
		case total*DecodedFactor > c.memory.Limit:
			return events.Errorf(events.TooLarge, "parts: joining more than %d MiB would pass the service's memory; "+
				"split the level, or raise --max-memory", c.memory.Limit/DecodedFactor>>20)
		}
	}
	return c.reserve(total * DecodedFactor)
}

func (c *call) requireStaged(kind store.BlobKind, hashes ...string) error {
	what := map[store.BlobKind]string{store.DesignBlob: "design", store.ManifestBlob: "manifest"}[kind]
	for _, hash := range hashes {
		if has, err := c.has(store.BlobID{Hash: design.ParseHash(hash), Kind: kind}); err != nil {
			return err
		} else if !has {
			return events.Errorf(events.NotFound, "no %s is staged under the hash %s; stage it first", what, hash)
		}
	}
	return nil
}

// prepare stages what an event carries, and checks what it names, before it is ordered.
func (c *call) prepare(event *events.Event) error {
	kind := kinds.Of(event)
	if kind == kinds.WorldRewound.Kind {
		return c.refuseHalfRepair(c.world, event.GetWorldRewound().ToSeq)
	}
	if !kind.NamesBlobs() {
		return nil
	}
	switch kind {
	case kinds.DesignSet.Kind:
		return c.prepareDesignSet(event, event.GetDesignSet())
	case kinds.WorldForked.Kind:
		return c.prepareFork(event.GetWorldForked())
	case kinds.ActorSpawned.Kind:
		return c.prepareSpawn(event.GetActorSpawned())
	case kinds.ComponentSynced.Kind:
		return c.prepareSync(event.GetComponentSynced())
	}
	// Any other kind carries no content, and only has to name what is there.
	for _, id := range history.BlobsOf(event) {
		if err := c.requireStaged(id.Kind, id.Hash.String()); err != nil {
			return err
		}
	}
	return nil
}

// prepareDesignSet brings every form of the event down to the one that names a manifest.
func (c *call) prepareDesignSet(event *events.Event, set *events.DesignSet) error {
	if err := design.CheckRenames(set.Renames); err != nil {
		return err
	}
	if set.Design != nil {
		hash, err := c.stageDesign(set.Design)
		if err != nil {
			return err
		}
		set.Design, set.Staged = nil, hash.String()
	}
	if set.Staged != "" {
		hash, err := c.stageManifest(&events.Manifest{Levels: map[string]string{event.Level: set.Staged}})
		if err != nil {
			return err
		}
		event.Level, set.Staged, set.Manifest, set.Merge = "", "", hash.String(), true
	}
	if err := c.requireStaged(store.ManifestBlob, set.Manifest); err != nil {
		return err
	}
	manifest, err := c.history.Designs().Manifest(design.ParseHash(set.Manifest))
	if err != nil {
		return err
	}
	if size := (&events.DesignSet{Renames: slices.Concat(set.Renames, manifest.Renames())}).SizeVT(); size > events.MaxEventBytes {
		return events.Errorf(events.TooLarge, "the renames have %d bytes, and one update takes %d; spread them over several", size, events.MaxEventBytes)
	}
	return nil
}

func (c *call) prepareSync(sync *events.ComponentSynced) error {
	if sync.Staged == "" {
		return nil
	}
	if err := c.requireStaged(store.DesignBlob, sync.Staged); err != nil {
		return err
	}
	staged, err := c.history.Designs().Contents(design.ParseHash(sync.Staged))
	if err == nil && !staged.Has(sync.Actor, sync.Component) {
		return events.Errorf(events.Invalid, "staged: that design has no component %s/%s", sync.Actor, sync.Component)
	}
	return err
}

// prepareSpawn stages the design that an actor brings, under one name for all, so that actors of a kind share it.
func (c *call) prepareSpawn(spawn *events.ActorSpawned) error {
	if own := spawn.Design; own != nil {
		own.Name = "Spawned"
		hash, err := c.stageDesign(&events.Design{Actors: []*events.Actor{own}})
		spawn.Design, spawn.Staged = nil, hash.String()
		return err
	}
	if spawn.Staged == "" {
		return nil
	}
	if err := c.requireStaged(store.DesignBlob, spawn.Staged); err != nil {
		return err
	}
	staged, err := c.history.Designs().Level(design.ParseHash(spawn.Staged))
	if err == nil && len(staged.Actors) != 1 {
		return events.Errorf(events.Invalid, "staged: that design has %d actors; a spawned actor's has one", len(staged.Actors))
	}
	return err
}
