package search

import (
	"maps"
	"slices"
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/spelling"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// maxChecked bounds the names of one filter that are looked for, and maxSuggested those that get suggestions.
	maxChecked   = 64
	maxSuggested = 8
	maxNearest   = 3
	// maxNameBytes bounds the names of one trait that are gathered as suggestions.
	maxNameBytes = 256 << 10
	// maxSurveyed bounds the designs that are read, and surveyEffort the events that are read for each purpose.
	maxSurveyed  = 256
	surveyEffort = 100_000
)

// nameTrait is a trait of a selection that takes names.
type nameTrait struct {
	noun string
	list func(*events.Selection) []string
	// indexed is 0 for one that the index lacks, and renamed for one that no update renames.
	indexed trait
	renamed events.Renamed_Value
}

var (
	playerNames    = &nameTrait{"player", (*events.Selection).GetPlayers, playerTrait, 0}
	shardNames     = &nameTrait{"shard", (*events.Selection).GetShards, shardTrait, 0}
	levelNames     = &nameTrait{"level", (*events.Selection).GetLevels, levelTrait, events.Renamed_level}
	meshNames      = &nameTrait{"mesh", (*events.Selection).GetMeshes, meshTrait, events.Renamed_mesh}
	actorNames     = &nameTrait{"actor", (*events.Selection).GetActors, actorTrait, events.Renamed_actor}
	componentNames = &nameTrait{"component", (*events.Selection).GetComponents, 0, events.Renamed_component}
	classNames     = &nameTrait{"class", (*events.Selection).GetClasses, 0, events.Renamed_class}

	nameTraits = []*nameTrait{playerNames, shardNames, levelNames, meshNames, actorNames, componentNames, classNames}
)

// Unknown is a name in a filter that neither the log nor the world has.
type Unknown struct {
	// Noun says what it would be the name of, such as "player".
	Noun, Name string
	// Nearest are quoted, the likeliest first.
	Nearest []string
	// IsUnsure is set if the log was too long to rule the name out.
	IsUnsure bool
}

type traitName struct {
	*nameTrait
	name string
}

// census looks for a filter's names, and gathers the others that it meets.
type census struct {
	*Past
	// missing is in the filter's order.
	missing []traitName
	met     map[*nameTrait]*nameList
}

// UnknownNames lists those of a checked filter. It looks where that is cheapest first, and stops once all are found.
func (p *Past) UnknownNames(filter *events.Filter) ([]Unknown, error) {
	c := census{Past: p, met: map[*nameTrait]*nameList{}}
	for _, t := range nameTraits {
		for _, name := range slices.Concat(t.list(filter.GetOnly()), t.list(filter.GetExcept())) {
			if name != "" && len(c.missing) < maxChecked && !slices.Contains(c.missing, traitName{t, name}) {
				c.missing = append(c.missing, traitName{t, name})
				c.met[t] = new(nameList)
			}
		}
	}
	if len(c.missing) == 0 {
		return nil, nil
	}
	c.surveyState()
	if err := c.surveyDesigns(filter.GetOnly().GetLevels()); err != nil {
		return nil, err
	}
	isSure := map[*nameTrait]bool{}
	for _, t := range nameTraits {
		var err error
		if isSure[t], err = c.lookUp(t); err != nil {
			return nil, err
		}
	}
	readAll, err := c.read(literally(new(events.Selection)), func() bool { return len(c.missing) == 0 })
	var list []Unknown
	for i, m := range c.missing {
		unknown := Unknown{Noun: m.noun, Name: m.name, IsUnsure: !readAll && !isSure[m.nameTrait]}
		if i < maxSuggested {
			unknown.Nearest = nearestNames(m.name, c.met[m.nameTrait].all())
		}
		list = append(list, unknown)
	}
	return list, err
}

func (c *census) meet(t *nameTrait, names ...string) {
	met := c.met[t]
	if met == nil {
		return
	}
	for _, name := range names {
		if met.add(name) {
			c.missing = slices.DeleteFunc(c.missing, func(m traitName) bool { return m == traitName{t, name} })
		}
	}
}

func (c *census) missingOf(t *nameTrait) []string {
	var names []string
	for _, m := range c.missing {
		if m.nameTrait == t {
			names = append(names, m.name)
		}
	}
	return names
}

func (c *census) lacksThings() bool {
	return slices.ContainsFunc(c.missing, func(m traitName) bool { return m.renamed > events.Renamed_level })
}

func (c *census) surveyState() {
	w := c.w
	for _, name := range c.missingOf(playerNames) {
		if w.Players.Has(world.Name(name)) {
			c.meet(playerNames, name)
		}
	}
	if len(c.missingOf(playerNames)) > 0 { // The log may not name a player who has a record.
		for player := range w.Players.All() {
			c.meet(playerNames, string(player))
		}
	}
	for shard := range w.Shards.All() {
		c.meet(shardNames, string(shard))
	}
	c.meet(levelNames, w.Manifest.Levels()...)
	for _, update := range w.Updates {
		for _, rename := range update.Renames {
			for _, t := range nameTraits {
				if t.renamed == rename.Of {
					c.meet(t, rename.To)
				}
			}
		}
	}
	for name, level := range w.Levels.All() {
		c.meet(levelNames, string(name))
		if !c.lacksThings() {
			continue
		}
		for id := range level.Tables.All() {
			c.meet(actorNames, id.Actor)
			c.meet(componentNames, id.Component)
			c.meet(meshNames, id.Mesh)
		}
		for actor, record := range level.Actors.All() {
			c.meet(actorNames, string(actor))
			c.meetActor(record.Design)
		}
	}
}

// surveyDesigns begins with the levels that the filter names.
func (c *census) surveyDesigns(first []string) error {
	levels := slices.Concat(first, c.w.Manifest.Levels())
	for _, name := range levels[:min(len(levels), maxSurveyed)] {
		if !c.lacksThings() {
			break
		}
		level, err := c.w.Manifest.Level(name)
		if err != nil {
			return err
		}
		if level != nil {
			for _, actor := range level.Actors {
				c.meetActor(actor)
			}
		}
	}
	return nil
}

func (c *census) meetActor(actor *design.Actor) {
	if actor == nil {
		return
	}
	c.meet(actorNames, actor.Described.Name)
	c.meet(classNames, actor.Described.Class)
	c.meet(classNames, actor.Described.BaseClasses...)
	for _, component := range actor.Components {
		c.meet(componentNames, component.Name)
		c.meet(meshNames, component.Mesh)
	}
}

// lookUp asks the index for a trait's missing names, and reports whether it has ruled out those that are left.
func (c *census) lookUp(t *nameTrait) (isSure bool, err error) {
	if t == classNames && len(c.missingOf(t)) > 0 {
		spawnings := literally(&events.Selection{Types: []string{kinds.ActorSpawned.Name}})
		isSure, err = c.read(spawnings, func() bool { return len(c.missingOf(t)) == 0 })
		return isSure && len(c.w.Manifest.Levels()) <= maxSurveyed, err
	}
	for t.indexed != 0 && len(c.missingOf(t)) > 0 {
		names := c.missingOf(t)
		only := new(events.Selection)
		*map[trait]*[]string{
			playerTrait: &only.Players, shardTrait: &only.Shards, levelTrait: &only.Levels,
			meshTrait: &only.Meshes, actorTrait: &only.Actors,
		}[t.indexed] = names
		foundOne := func() bool { return len(c.missingOf(t)) < len(names) }
		isSure, err = c.read(literally(only), foundOne)
		if err != nil || !foundOne() {
			break
		}
	}
	return isSure, err
}

// read meets the names of the newest events that match, until it has enough. It reports whether it read them all.
func (c *census) read(m *Matcher, enough func() bool) (all bool, err error) {
	if enough() {
		return false, nil
	}
	search := &Search{World: c.name, Matcher: m, Through: c.w.Seq, NewestFirst: true, Effort: surveyEffort}
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return false, err
		}
		c.meetEvent(hit.Record, hit.Fact)
		if enough() {
			break
		}
	}
	return search.Over(), nil
}

func (c *census) meetEvent(record *stored.Record, fact *events.Event) {
	c.meet(playerNames, fact.Player)
	c.meet(shardNames, record.Shard)
	c.meet(levelNames, fact.Level, kinds.ToLevel(fact))
	c.meet(classNames, fact.GetActorSpawned().GetClass())
	c.meet(classNames, fact.GetActorSpawned().GetBaseClasses()...)
	for t := range kinds.Touches(fact) {
		c.meet(meshNames, t.Mesh)
		c.meet(actorNames, t.Actor)
		c.meet(componentNames, t.Component)
	}
}

// nameList gathers names up to a bound.
type nameList struct {
	names map[string]bool
	bytes int
}

// add reports false for a name that the list has already.
func (l *nameList) add(name string) bool {
	if name == "" || l.names[name] {
		return false
	}
	if l.names == nil {
		l.names = map[string]bool{}
	}
	if l.bytes < maxNameBytes {
		l.names[name] = true
		l.bytes += len(name)
	}
	return true
}

func (l *nameList) all() []string { return slices.Collect(maps.Keys(l.names)) }

// nearestNames returns, quoted, the few known names that are most like one. It uses known up.
func nearestNames(name string, known []string) []string {
	known = slices.DeleteFunc(known, func(other string) bool { return spelling.Nearest(name, []string{other}) == "" })
	var nearest []string
	for len(nearest) < maxNearest && len(known) > 0 {
		best := spelling.Nearest(name, known)
		nearest = append(nearest, strconv.Quote(best))
		known = slices.DeleteFunc(known, func(other string) bool { return other == best })
	}
	return nearest
}
