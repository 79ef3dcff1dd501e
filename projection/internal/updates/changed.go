package updates

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// An update's fact lists the levels that it may change, so that a shard loads only those again (H7). To list too many
// costs only time. Nil stands for all, and is the answer wherever it would take long to tell.

// maxListedBytes keeps the list a small part of an event.
const maxListedBytes = events.MaxEventBytes / 4

func listed(levels map[string]bool) *events.ChangedLevels {
	delete(levels, "")
	list := &events.ChangedLevels{Levels: slices.Sorted(maps.Keys(levels))}
	if list.SizeVT() > maxListedBytes {
		return nil
	}
	return list
}

// changedByDesign lists the levels that get another design, and those that a rename names.
func changedByDesign(w *world.World, given *design.Manifest, e *events.DesignSet) *events.ChangedLevels {
	old := w.Manifest
	changed := map[string]bool{}
	for _, rename := range e.Renames {
		switch {
		case rename.Of == events.Renamed_level:
			changed[rename.From] = true
			changed[rename.To] = true
		case rename.Level == "":
			return nil
		default:
			changed[rename.Level] = true
			changed[rename.ToLevel] = true
		}
	}
	candidates := given.Levels()
	if !e.Merge {
		candidates = slices.Concat(candidates, old.Levels())
	}
	for _, level := range candidates {
		if old.DesignHash(level) != given.DesignHash(level) {
			changed[level] = true
		}
	}
	addOtherEnds(w, changed)
	return listed(changed)
}

// addOtherEnds adds the level that a changed one's actor has moved to, and the home of one that has moved in (M5).
func addOtherEnds(w *world.World, changed map[string]bool) {
	ends := map[string]bool{}
	for name, level := range w.Levels.All() {
		if !level.HasVisitors() {
			continue
		}
		for _, record := range level.Actors.All() {
			if record.IsVisitor() && (changed[record.State.Home] || changed[string(name)]) {
				ends[record.State.Home] = true
				ends[string(name)] = true
			}
		}
	}
	maps.Copy(changed, ends)
}

// changedByRules lists the levels with an actor that other save rules now take. It looks at those that have records or
// a shard, since any other is as designed under all rules.
func changedByRules(w *world.World, given *events.Rules) (*events.ChangedLevels, error) {
	if !proto.Equal(ofEveryLevel(w.Rules.Given), ofEveryLevel(given)) {
		return nil, nil
	}
	changed := map[string]bool{}
	if slices.EqualFunc(w.Rules.Given.GetSaveRules(), given.GetSaveRules(), isSameRule) {
		return listed(changed), nil
	}
	candidates := map[string]bool{}
	for level := range w.Levels.All() {
		candidates[string(level)] = true
	}
	for level, presence := range w.Present.All() {
		if len(presence.Shards) > 0 {
			candidates[string(level)] = true
		}
	}
	comparison := ruleComparison{old: w.Rules, next: settings.NewRules(given), same: map[[2]*events.SaveRule]bool{}}
	for level := range candidates {
		differs, err := comparison.differsIn(w, level)
		if err != nil {
			return nil, err
		}
		if differs {
			changed[level] = true
		}
	}
	return listed(changed), nil
}

// ofEveryLevel returns the rules less the save rules, and less what only decides events to come.
func ofEveryLevel(rules *events.Rules) *events.Rules {
	rest := new(events.Rules)
	if rules != nil {
		proto.Merge(rest, rules)
	}
	rest.SaveRules = nil
	rest.Autosave = nil
	rest.MaxClockStep = 0
	rest.MaxGameClockStep = 0
	rest.GameClockSpeed = nil
	return rest
}

func isSameRule(a, b *events.SaveRule) bool { return proto.Equal(a, b) }

// ruleComparison tells which actors two sets of rules treat differently.
type ruleComparison struct {
	old, next *settings.Rules
	// same remembers the pairs of rules that have been compared, since many actors share them.
	same map[[2]*events.SaveRule]bool
}

func (c ruleComparison) differsIn(w *world.World, level string) (bool, error) {
	designed, err := w.Manifest.Level(level)
	if err != nil {
		return false, err
	}
	if designed != nil {
		for _, actor := range designed.Actors {
			if c.differsFor(actor.Described.Name, actor.Described) {
				return true, nil
			}
		}
	}
	// The others were spawned, or are known only by their records.
	names := w.Level(level).Actors.Keys()
	for id := range w.Level(level).Tables.All() {
		names = append(names, world.Name(id.Actor))
	}
	for _, name := range names {
		actor, err := w.FindActor(level, string(name))
		if err != nil {
			return false, err
		}
		if c.differsFor(string(name), actor.Described()) {
			return true, nil
		}
	}
	return false, nil
}

func (c ruleComparison) differsFor(name string, described *events.Actor) bool {
	matching := func(rules *settings.Rules) (list []*events.SaveRule) {
		for _, rule := range rules.Matching(name, described) {
			list = append(list, rule)
		}
		return list
	}
	return !slices.EqualFunc(matching(c.old), matching(c.next), c.giveTheSame)
}

func (c ruleComparison) giveTheSame(a, b *events.SaveRule) bool {
	pair := [2]*events.SaveRule{a, b}
	same, known := c.same[pair]
	if !known {
		same = proto.Equal(a.Instances, b.Instances) && proto.Equal(a.Handlers, b.Handlers)
		c.same[pair] = same
	}
	return same
}
