package updates

import "github.com/coppice/coppice/internal/model/world"

// Follow returns today's names for a table that was so named after a number of the world's updates.
func Follow(w *world.World, updates int, level string, id world.TableID) (string, world.TableID, error) {
	for _, list := range w.Updates[updates:] {
		var err error
		if level, id, err = (move{renames: index(list), w: w, from: level, level: w.Level(level)}).table(id); err != nil {
			return "", id, err
		}
	}
	return level, id, nil
}
