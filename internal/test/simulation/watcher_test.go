package simulation

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/streaming"
)

// watcher is a game that has loaded every level, and then follows the log as docs/protocol.md tells a shard to.
// It knows the build and the rules, but sees no record, and uses none of the fold.
type watcher struct {
	world       string
	seq         uint64
	levels      map[string]*watchedLevel
	gameRecords []*events.GameRecord
	players     map[string]*events.PlayerState
}

// watch returns a watcher that is up to date: the one that has followed the last repair, or else a new one.
func (r *run) watch(t *rapid.T) *watcher {
	if w := r.watcher; w != nil && w.world == r.world && w.seq == r.plain.w.Seq {
		return w
	}
	return r.load(t)
}

func (r *run) load(t *rapid.T) *watcher {
	now := r.plain.now()
	state := r.servedState(t)
	w := &watcher{
		world: r.world, seq: now.Seq, levels: map[string]*watchedLevel{},
		gameRecords: state.GameRecords, players: map[string]*events.PlayerState{},
	}
	for _, name := range now.Manifest.Levels() {
		w.levels[name] = loadLevel(t, r.plain, name, state)
	}
	for _, player := range state.Players {
		w.players[player.Player] = player
	}
	return w
}

// servedState asks the verb, unless that would wait for a compactor that lags.
func (r *run) servedState(t *rapid.T) *events.State {
	now := r.plain.now()
	for _, level := range now.Levels.All() {
		if len(level.Builds) > 0 {
			return shown(t, r.plain, now)
		}
	}
	request := &events.StateRequest{Levels: now.Manifest.Levels(), WithAllPlayers: true}
	state, err := r.client.State(r.ctx, r.world, request)
	must(t, err)
	return state
}

// checkWatcher has a watcher follow a repair, and holds that it ends as a game that loads the state afterwards.
func (r *run) checkWatcher(t *rapid.T, w *watcher) {
	facts := r.plain.facts[w.seq+1:]
	loaded := r.load(t)
	for _, name := range slices.Sorted(maps.Keys(w.levels)) {
		if slices.ContainsFunc(facts, func(fact *events.Event) bool { return streaming.Outdates(fact, name) }) {
			w.levels[name] = loaded.levels[name]
			r.count("levels loaded again")
			continue
		}
		own := slices.DeleteFunc(slices.Clone(facts), func(fact *events.Event) bool { return fact.Level != name })
		for _, fact := range own {
			w.levels[name].apply(t, fact)
		}
		if len(own) > 0 {
			r.count("levels watched")
		}
		checkLines(t, f("a watcher of %s, beside its state, after %v", name, own), w.levels[name].lines(), loaded.levels[name].lines())
	}
	for _, fact := range facts {
		if fact.Level == "" {
			w.apply(t, fact)
		}
	}
	checkLines(t, "a watcher of the world's own records, beside its state", w.lines(), loaded.lines())
	w.seq = loaded.seq
	r.watcher = w
}

// apply takes a fact that is of no level.
func (w *watcher) apply(t *rapid.T, fact *events.Event) {
	switch e := kinds.Body(fact).(type) {
	case *events.RolledBack:
	case *events.GameRecord:
		w.gameRecords = world.WithGameRecord(w.gameRecords, e)
	case *events.PlayerChanged:
		state := cmp.Or(w.players[fact.Player], &events.PlayerState{Player: fact.Player})
		w.players[fact.Player] = world.WithPlayerChange(state, e)
	default:
		t.Fatalf("a watcher doesn't know what to do with a repair's %v", fact)
	}
}

func (w *watcher) lines() (lines []string) {
	for _, record := range w.gameRecords {
		lines = append(lines, lineOf("game record", record))
	}
	for _, player := range w.players {
		if len(player.GetValues())+len(player.GetGameRecords()) > 0 {
			lines = append(lines, lineOf("player", player))
		}
	}
	slices.Sort(lines)
	return lines
}

func lineOf(kind string, m proto.Message) string {
	m = proto.Clone(m)
	roundNumbers(m.ProtoReflect())
	return f("%s %v", kind, m)
}
