// Package streaming follows, from a world's facts alone, which levels one shard is in, and which of them a fact
// outdates (H6, H7). The service and the shard's client both go by it, and so agree.
package streaming

import (
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Levels is the set of levels that a shard is in.
type Levels struct {
	shard string
	in    map[string]bool
}

// NewLevels returns a shard's set, as of the moment when it was in some levels.
func NewLevels(shard string, levels []string) *Levels {
	l := &Levels{shard: shard, in: make(map[string]bool, len(levels))}
	for _, level := range levels {
		l.in[level] = true
	}
	return l
}

// Has reports whether the shard is in a level.
func (l *Levels) Has(level string) bool { return l.in[level] }

// List returns the levels in order.
func (l *Levels) List() []string { return slices.Sorted(maps.Keys(l.in)) }

// Moves reports whether a fact, written by some shard, may change the set.
func (l *Levels) Moves(fact *events.Event, writer string) bool {
	switch body := fact.Body.(type) {
	case *events.Event_LevelEntered:
		return writer == l.shard || body.LevelEntered.Takeover
	case *events.Event_LevelLeft, *events.Event_ShardStarted:
		return writer == l.shard
	case *events.Event_ShardEvicted:
		return body.ShardEvicted.Shard == l.shard
	case *events.Event_DesignSet:
		return len(body.DesignSet.Renames) > 0
	default:
		return false
	}
}

// MovesAny reports whether a fact may change the set of any shard.
func MovesAny(fact *events.Event) bool {
	switch fact.Body.(type) {
	case *events.Event_LevelEntered, *events.Event_LevelLeft, *events.Event_ShardStarted, *events.Event_ShardEvicted,
		*events.Event_DesignSet, *events.Event_WorldForked:
		return true
	default:
		return false
	}
}

// Follow takes in the world's next fact. It returns the levels that the shard thereby enters, and is no longer in.
// A fork may begin with shards in its levels, which its fact doesn't say.
func (l *Levels) Follow(fact *events.Event, writer string) (entered, left []string) {
	if !l.Moves(fact, writer) {
		return nil, nil
	}
	switch {
	case fact.GetDesignSet() != nil:
		entered, left = l.renamed(fact.GetDesignSet().Renames)
	case fact.GetLevelEntered() != nil && writer == l.shard:
		entered = []string{fact.Level}
	case !fact.ConcernsOneLevel():
		left = l.List()
	case l.in[fact.Level]:
		left = []string{fact.Level}
	}
	for _, level := range left {
		delete(l.in, level)
	}
	for _, level := range entered {
		l.in[level] = true
	}
	return entered, left
}

// renamed goes by U6: renames apply all at once, and the first for a name counts.
func (l *Levels) renamed(renames []*events.Rename) (entered, left []string) {
	to := map[string]string{}
	for _, rename := range slices.Backward(renames) {
		if rename.Of == events.Renamed_level && l.in[rename.From] {
			to[rename.From] = rename.To
		}
	}
	arrives := map[string]bool{}
	for _, level := range to {
		arrives[level] = true
	}
	for _, level := range slices.Sorted(maps.Keys(to)) {
		if !arrives[level] {
			left = append(left, level)
		}
	}
	return slices.Sorted(maps.Keys(arrives)), left
}

// Outdates reports whether a fact may change a level's records without naming each, so a watcher must load it again.
func Outdates(fact *events.Event, level string) bool {
	switch {
	case !kinds.Of(fact).Reloads:
		return false
	case fact.ChangesOnly != nil:
		_, listed := slices.BinarySearch(fact.ChangesOnly.Levels, level)
		return listed
	default:
		return !fact.ConcernsOneLevel() || fact.Level == level
	}
}
