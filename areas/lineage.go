package areas

import (
	"slices"

	"github.com/coppice/coppice/internal/model/world"
)

// lineage is what an actor and its ancestors together say about a reset.
type lineage struct {
	// held is true if a player holds any of them.
	held bool
	// placed is true if any of them has a place, and exposed if any has one that no never area keeps.
	placed, exposed bool
}

func (l lineage) and(other lineage) lineage {
	return lineage{held: l.held || other.held, placed: l.placed || other.placed, exposed: l.exposed || other.exposed}
}

// lineageOf looks at each actor once in a build, so a long chain of parents costs by its length.
func (b *build) lineageOf(name string) (lineage, error) {
	// Walk up to the root, or to an actor that is known. An update can make a loop of parents, which ends the walk too.
	var line []world.LiveActor
	positions := map[string]int{}
	above, known := b.lineages[name]
	for next := name; next != "" && !known; above, known = b.lineages[next] {
		if first, loops := positions[next]; loops {
			for _, member := range line[first:] { // Each member of a loop is an ancestor of all the others.
				above = above.and(b.ownPart(member))
			}
			break
		}
		actor, err := b.w.FindActor(b.level, next)
		if err != nil {
			return lineage{}, err
		}
		positions[next] = len(line)
		line = append(line, actor)
		next = actor.Parent()
	}
	for _, actor := range slices.Backward(line) {
		above = above.and(b.ownPart(actor))
		b.lineages[actor.Name] = above
	}
	return above, nil
}

// ownPart is what one actor adds to its lineage.
func (b *build) ownPart(actor world.LiveActor) lineage {
	subject, placed := b.subjectOf(actor)
	return lineage{held: actor.State().GetHeldBy() != "", placed: placed, exposed: placed && !b.keeps(subject)}
}
