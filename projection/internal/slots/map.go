package slots

import (
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// mapInPlay returns the map that a save is made in, or "" if that can't be told (V1).
func mapInPlay(b *batch.Batch) (string, error) {
	w := b.World
	level := b.Event.Level
	if level == "" {
		level = latestBuilt(w, w.LevelsOf(b.Shard))
	}
	if level != "" {
		return w.Manifest.MapOf(level)
	}

	// The writer is in no level: it is a tool, or a game that saves on its way out.
	played := ""
	for name, presence := range w.Present.All() {
		if len(presence.Shards) == 0 {
			continue
		}
		mapName, err := w.Manifest.MapOf(string(name))
		if err != nil || played != "" && played != mapName {
			return "", err
		}
		played = mapName
	}
	if played != "" {
		return played, nil
	}
	return lastPlayed(w)
}

// lastPlayed returns the map of the level that was entered last.
func lastPlayed(w *world.World) (string, error) {
	var entered []string
	for name := range w.Present.All() {
		entered = append(entered, string(name))
	}
	if len(entered) == 0 {
		return "", nil
	}
	return w.Manifest.MapOf(latestBuilt(w, entered))
}

func latestBuilt(w *world.World, levels []string) string {
	latest := ""
	for _, name := range levels {
		if latest == "" || w.Level(name).LastBuild > w.Level(latest).LastBuild {
			latest = name
		}
	}
	return latest
}
