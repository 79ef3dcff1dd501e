package world

import (
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
)

// Roster lists the shards that are in a level, have a save block, or have started and were not put out since (H5).
// It gives their names, levels and blocks, in the order of the names and from one on. only, if set, picks a single one.
func (w *World) Roster(from, only string) []*events.ShardInfo {
	listed := map[string]*events.ShardInfo{}
	unlisted := new(events.ShardInfo)
	entry := func(shard string) *events.ShardInfo {
		if shard < from || only != "" && shard != only {
			unlisted.Reset()
			return unlisted
		}
		if listed[shard] == nil {
			listed[shard] = &events.ShardInfo{Shard: shard}
		}
		return listed[shard]
	}
	for name, shard := range w.Shards.From(Name(from)) {
		if shard.Session != 0 && !shard.Barred {
			entry(string(name))
		}
	}
	for level, presence := range w.Present.All() {
		for _, shard := range presence.Shards {
			info := entry(shard)
			info.Levels = append(info.Levels, string(level))
		}
	}
	for _, block := range w.Blocks {
		info := entry(block.Shard)
		info.Blocks = append(info.Blocks, block.Name)
	}
	byName := func(a, b *events.ShardInfo) int { return strings.Compare(a.Shard, b.Shard) }
	return slices.SortedFunc(maps.Values(listed), byName)
}
