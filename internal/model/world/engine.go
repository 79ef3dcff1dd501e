package world

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// ParameterID names one parameter of a collection.
type ParameterID struct{ Collection, Name string }

// Compare orders parameters by collection and name.
func (id ParameterID) Compare(o ParameterID) int {
	return cmp.Or(strings.Compare(id.Collection, o.Collection), strings.Compare(id.Name, o.Name))
}

// Prefix is for cow.Map.
func (id ParameterID) Prefix() uint64 { return cow.PrefixOf(id.Collection) }

// CollectionValue is a parameter that differs from its default (E11).
type CollectionValue struct {
	// Seq is the event that last wrote it.
	Seq   uint64
	Value *events.Parameter
}

// SetCollectionValue replaces a parameter's record in a map's own level. One without a Value goes.
func (w *World) SetCollectionValue(levelName string, id ParameterID, value CollectionValue) {
	level := w.EditLevel(levelName)
	if level.Changed = w.Seq; value.Value == nil {
		cow.Delete(&level.Collections, w.Owner, id)
	} else {
		cow.Set(&level.Collections, w.Owner, id, value)
	}
}

// ValuesOf yields one collection's records, in the order of their names.
func (l *Level) ValuesOf(collection string) iter.Seq[*events.Parameter] {
	return func(yield func(*events.Parameter) bool) {
		for id, record := range l.Collections.From(ParameterID{Collection: collection}) {
			if id.Collection != collection || !yield(record.Value) {
				return
			}
		}
	}
}

// CountValuesOf counts one collection's records.
func (l *Level) CountValuesOf(collection string) int {
	return l.Collections.Rank(ParameterID{Collection: collection + "\x00"}) - l.Collections.Rank(ParameterID{Collection: collection})
}

// Pruning is the design and the rules under which a save dropped a level's engine records whose targets were gone.
type Pruning struct {
	design design.Hash
	rules  *settings.Rules
}

func (w *World) pruningToday(level string) Pruning {
	return Pruning{w.Manifest.DesignHash(level), w.Rules}
}

// IsPruned reports whether every engine record of a level is known to have its target, and to differ from it (E3, E13).
func (w *World) IsPruned(level string) bool { return w.pruned.At(Name(level)) == w.pruningToday(level) }

// MarkPruned spares later saves the level's actors, for as long as its design and the rules stay.
func (w *World) MarkPruned(level string) {
	if w.Levels.Has(Name(level)) { // An update takes the marks only of levels that have records.
		cow.Set(&w.pruned, w.Owner, Name(level), w.pruningToday(level))
	}
}

// MarkUnpruned has the next save look at a level's engine records.
func (w *World) MarkUnpruned(level string) {
	cow.Delete(&w.pruned, w.Owner, Name(level))
	w.MarkUnswept(level)
}

// SizeOfGameRecords returns the bytes that count towards their limit.
func SizeOfGameRecords(records []*events.GameRecord) int {
	return (&events.ActorState{GameRecords: records}).SizeVT()
}

// WithGameRecord returns the list after a game_record_set. It is a new one, in the order of its keys.
func WithGameRecord(records []*events.GameRecord, e *events.GameRecord) []*events.GameRecord {
	i, found := slices.BinarySearchFunc(records, e.Key, func(r *events.GameRecord, key string) int { return strings.Compare(r.Key, key) })
	rest := records[i:]
	if found {
		rest = rest[1:]
	}
	if e.Drop {
		return slices.Concat(records[:i], rest)
	}
	return slices.Concat(records[:i], []*events.GameRecord{{Key: e.Key, Data: e.Data}}, rest)
}
