package records

import (
	"slices"

	"github.com/coppice/coppice/internal/wire/stored"
)

// Pages lists what goes with a part when it passes from one [SharedSink] to another.
type Pages struct {
	// Has reports whether the first sink has a part.
	Has func(id []byte) bool
	IDs [][]byte
	// IsUnshared is set if a page is that of an ordinary snapshot, as all are in a base of the first release.
	IsUnshared bool
}

// AddLevel adds the pages of a level's part.
func (p *Pages) AddLevel(data []byte) error {
	level := new(stored.Level)
	if err := level.UnmarshalVT(data); err != nil {
		return err
	}
	for _, table := range level.Tables {
		p.add(table.Pages, func(page int) []byte { return recordPageID(level.Name, table, page) })
	}
	p.add(level.ActorPages, func(page int) []byte { return actorPageID(level, page) })
	return nil
}

// AddPlayers adds the pages of the players' part.
func (p *Pages) AddPlayers(data []byte) error {
	part := new(stored.Players)
	if err := part.UnmarshalVT(data); err != nil {
		return err
	}
	p.add(part.Pages, func(page int) []byte { return playerPageID(part, page) })
	return nil
}

// add lists some pages, and the ids that putPage left for the ordinary pages of the same entries.
func (p *Pages) add(pages [][]byte, ordinaryID func(page int) []byte) {
	if slices.ContainsFunc(pages, func(id []byte) bool { return len(id) != sharedIDBytes }) {
		p.IsUnshared = true
	}
	p.IDs = append(p.IDs, pages...)
	for page := 0; p.Has(ordinaryID(page)); page++ {
		p.IDs = append(p.IDs, ordinaryID(page))
	}
}
