package rollback

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Preview is a plan, with what it leaves alone.
type Preview struct {
	undo.Plan
	// Events counts those that were picked.
	Events    uint64
	Conflicts []Conflict
}

// Conflict is a thing that someone else changed after a picked event.
type Conflict struct {
	undo.Change
	// The event that stands in the way.
	Seq          uint64
	Player, Type string
}

// sort puts the lists in an order that doesn't depend on that of any map.
func (p *Preview) sort() {
	compare := func(a, b undo.Change) int {
		return cmp.Or(a.Now.Compare(b.Now.Site), cmp.Compare(a.Target.Seq(), b.Target.Seq()))
	}
	slices.SortFunc(p.Changes, compare)
	slices.SortFunc(p.Conflicts, func(a, b Conflict) int { return compare(a.Change, b.Change) })
}

// Digest is equal for previews that would change the same things in the same way.
func (p *Preview) Digest() ([]byte, error) {
	const digestBytes = 10
	hash := sha256.New()
	for _, change := range p.Changes {
		// A plan may be applied through a node of another version, so this line must not change.
		at := change.Now.Site
		fmt.Fprintf(hash, "{%v %v %v %v %v} %d %d\n",
			at.Level, at.Table, at.List, at.Key, at.Value, change.Now.Seq(), change.Target.Seq())
		if change.Moves() {
			fmt.Fprintln(hash, change.Target.Level)
		}
		if content := records.Content(&change.Target); content != nil {
			data, err := codec.Canonical(content)
			if err != nil {
				return nil, err
			}
			hash.Write(data)
		}
	}
	return hash.Sum(nil)[:digestBytes], nil
}
