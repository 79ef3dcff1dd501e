package search

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Teller tells things' histories from the log of a frozen world. It takes and gives today's names.
type Teller struct {
	*Past
	World *world.World
}

// NewTeller reads the world's updates.
func NewTeller(p *Past) (*Teller, error) { return &Teller{p, p.w}, p.readUpdates() }

// Account holds the newest of one thing's events that fit a budget, each cut down to the thing.
type Account struct {
	// Budget is what is left, in bytes. Cut is set once an event has been left out.
	Budget int
	Cut    bool
	// events are newest first.
	events []*events.Event
}

// Events returns them oldest first.
func (a *Account) Events() []*events.Event {
	list := slices.Clone(a.events)
	slices.Reverse(list)
	return list
}

// Add takes a stamped event, in any order. The newest is always kept.
func (a *Account) Add(event *events.Event) {
	at, has := a.find(event.Seq)
	if has || a.Cut && at == len(a.events) {
		return
	}
	a.events = slices.Insert(a.events, at, event)
	a.Budget -= event.SizeVT()
	for a.Budget < 0 && len(a.events) > 1 {
		oldest := len(a.events) - 1
		a.Budget += a.events[oldest].SizeVT()
		a.events = slices.Delete(a.events, oldest, oldest+1)
		a.Cut = true
	}
}

func (a *Account) find(seq uint64) (int, bool) {
	newestFirst := func(e *events.Event, seq uint64) int { return cmp.Compare(seq, e.Seq) }
	return slices.BinarySearchFunc(a.events, seq, newestFirst)
}

// addTouch adds a hit with only one of its entries. The hit stays as it is, for other accounts.
func (a *Account) addTouch(hit Hit, t kinds.Touch) {
	hit.Fact = proto.CloneOf(hit.Fact)
	kinds.Trim(hit.Fact, func(other kinds.Touch) bool { return sameThing(other, t) })
	a.Add(hit.Stamped())
}

func sameThing(a, b kinds.Touch) bool {
	return a.Actor == b.Actor && a.Component == b.Component && slices.Equal(a.At, b.At) &&
		a.Nth == b.Nth && a.Added == b.Added
}

// searchFor returns a search, newest first, that has at least the events of a selection.
func (t *Teller) searchFor(only *events.Selection) (*Search, error) {
	search, err := t.searchAsLogged(only)
	if err != nil {
		return nil, err
	}
	return search, t.Inform(search.Matcher)
}

func (t *Teller) searchAsLogged(only *events.Selection) (_ *Search, err error) {
	matcher := literally(only)
	matcher.only, err = compile(only, nil, t.w)
	return &Search{World: t.name, Matcher: matcher, Through: t.w.Seq, NewestFirst: true}, err
}

// scan gives meet each thing that a search picks, until that reports that it has enough.
func (t *Teller) scan(search *Search, meet func(Hit, kinds.Touch) (enough bool)) error {
	for hit, err := range t.index.Hits(search) {
		if err != nil {
			return err
		}
		kinds.Trim(hit.Fact, func(touch kinds.Touch) bool { return search.Matcher.Picks(hit.Seq, hit.Fact, touch) })
		for touch := range kinds.Touches(hit.Fact) {
			if meet(hit, touch) {
				return t.err
			}
		}
	}
	return t.err
}

// isOf reports whether an address of today is that of an actor, an area or a trigger, or of one of its instances.
func (t *Teller) isOf(a records.Address, thing grid.Thing) bool {
	return a.Of == thing.Of && a.Name == thing.Name && t.isIn(a, thing.Level)
}

// anchor makes sure of the event that last wrote a record, which is the truth where following names has guessed wrong.
// If the account lacked that event, it returns today's addresses of what the event names.
func (t *Teller) anchor(account *Account, seq uint64, exact bool) ([]records.Address, error) {
	if _, has := account.find(seq); has || seq == 0 {
		return nil, nil
	}
	search := &Search{World: t.name, Matcher: literally(new(events.Selection)), From: seq, Through: seq}
	for hit, err := range t.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		account.Add(hit.Stamped())
		for touch := range kinds.Touches(hit.Fact) {
			return t.addresses(addressOf(hit.Fact.Level, touch), seq, exact), t.err
		}
	}
	return nil, nil
}

// Today returns an address as it is if today's world has its names. Otherwise it returns what the latest thing to
// have had them is called now, if that is anything. With a seq, the names are known to be those of that moment.
func (t *Teller) Today(a records.Address, namedAt uint64) (records.Address, error) {
	if namedAt != 0 {
		return t.follow(a, namedAt, way{exact: true}), t.err
	}
	if t.exists(a) {
		return a, t.err
	}
	for _, u := range slices.Backward(t.updates) {
		if u.succession == nil {
			continue
		}
		if later := t.follow(a, u.seq-1, way{exact: true}); t.exists(later) {
			return later, t.err
		}
	}
	return a, t.err
}

func (t *Teller) exists(a records.Address) bool {
	level := t.w.Level(a.Level)
	designed, err := t.w.Manifest.Level(a.Level)
	t.fail(err)
	switch {
	case a.Name == "":
		return designed != nil || level.HasRecords()
	case a.Of == events.Renamed_area:
		return designed.Area(a.Name) != nil || level.Areas.Has(world.Name(a.Name))
	case a.Of == events.Renamed_trigger:
		return designed.Trigger(a.Name) != nil || level.Triggers.Has(world.Name(a.Name))
	}
	actor := t.findActor(a.Level, a.Name)
	if a.Component == "" {
		return actor.Design != nil || actor.Record != nil
	}
	return actor.Design.Component(a.Component) != nil || len(level.TableIDs(a.Name, a.Component)) > 0
}

// Whereabouts returns where an actor is, or ended, which is another level if it has moved out of its own (M7).
func (t *Teller) Whereabouts(actor grid.Thing) (grid.Thing, error) {
	if err := t.readRoutes([]string{actor.Name}); err != nil {
		return actor, err
	}
	return t.whereabouts(actor), t.err
}

// Actor tells what happened to an actor itself and to what it carries, but not to its instances.
func (t *Teller) Actor(actor grid.Thing, account *Account) error {
	if err := t.actorThrough(actor, t.w.Seq, account); err != nil {
		return err
	}
	if err := t.sinceSpawning(actor, account); err != nil {
		return err
	}
	record := t.w.Level(actor.Level).Actor(actor.Name)
	if record == nil {
		return nil
	}
	aliases, err := t.anchor(account, record.Seq, false)
	// A parent's end writes its children's records too.
	if len(aliases) == 0 || records.Unnumbered(aliases[0].Name) != records.Unnumbered(actor.Name) {
		return err
	}
	return t.actorThrough(aliases[0].Thing, record.Seq, account)
}

func (t *Teller) actorThrough(actor grid.Thing, through uint64, account *Account) error {
	search, err := t.searchFor(&events.Selection{Actors: []string{actor.Name}, Levels: []string{actor.Level}})
	if err != nil {
		return err
	}
	search.Through = through
	search.Matcher.skipsInstances = true
	return t.scan(search, func(hit Hit, touch kinds.Touch) bool {
		isOwn := touch.Component == "" || kinds.Of(hit.Fact).Writes == traits.Writes_actor
		if isOwn && !hit.Fact.GetRecordsDropped().GetMoved() && t.concerns(hit, touch, actor) {
			account.addTouch(hit, touch)
		}
		return account.Cut
	})
}

// concerns reports whether a touch is of an actor or of something that it holds.
func (t *Teller) concerns(hit Hit, touch kinds.Touch, actor grid.Thing) bool {
	logged := addressOf(hit.Fact.Level, touch)
	logged.Component = ""
	return slices.ContainsFunc(t.addresses(logged, hit.Seq, false), func(a records.Address) bool {
		return t.isOf(a, actor)
	})
}
