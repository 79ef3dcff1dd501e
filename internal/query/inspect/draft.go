package inspect

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/projection"
)

// Draft is a library that finds designs which are only in memory before those that are stored.
type Draft struct {
	pages   map[design.Hash][]byte
	designs *design.Library
}

// NewDraft returns an empty draft. stored is nil where there is no service.
func NewDraft(stored func(design.Hash) ([]byte, error)) *Draft {
	d := &Draft{pages: map[design.Hash][]byte{}}
	d.designs = design.NewLibrary(func(hash design.Hash) ([]byte, error) {
		if page, ok := d.pages[hash]; ok {
			return page, nil
		}
		if stored == nil {
			return nil, fmt.Errorf("there is no design %s", hash)
		}
		return stored(hash)
	})
	return d
}

// Add takes checked designs, by level, and returns the hash of their manifest.
// Each design gets the hash that staging would give it.
func (d *Draft) Add(designs map[string]*events.Design, renames []*events.Rename) (string, error) {
	manifest := &events.Manifest{Levels: map[string]string{}, Renames: renames}
	for level, whole := range designs {
		var parts []string
		for _, page := range codec.DesignPages(whole) {
			hash, err := d.keep(page)
			if err != nil {
				return "", err
			}
			parts = append(parts, hash)
		}
		if manifest.Levels[level] = parts[0]; len(parts) > 1 {
			var err error
			if manifest.Levels[level], err = d.keep(&events.Design{Parts: parts}); err != nil {
				return "", err
			}
		}
	}
	return d.keep(manifest)
}

func (d *Draft) keep(page proto.Message) (string, error) {
	hash, data, err := design.Encode(page)
	d.pages[hash] = data
	return hash.String(), err
}

// Designs is for [projection.Source].
func (d *Draft) Designs() *design.Library { return d.designs }

// StateAt is for [projection.Source].
func (d *Draft) StateAt(seq uint64) (*world.World, error) {
	return nil, fmt.Errorf("a draft has no history to find seq %d in", seq)
}

// Unplayed returns a world with these checked designs and rules, in which nobody has played. rules may be nil.
func Unplayed(designs map[string]*events.Design, rules *events.Rules) (*world.World, projection.Source, error) {
	draft, w := NewDraft(nil), world.New()
	hash, err := draft.Add(designs, nil)
	if err != nil {
		return nil, nil, err
	}
	w.Rules = settings.NewRules(rules)
	w.Manifest, err = draft.designs.Manifest(design.ParseHash(hash))
	return w.Freeze(), draft, err
}

// Staged is for projection.Source. No fork begins in a draft.
func (*Draft) Staged(design.Hash) (*world.World, error) { return nil, errors.ErrUnsupported }
