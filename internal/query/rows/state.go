package rows

import (
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
)

// The statuses of a state's row.
const (
	asDesigned = "as_designed"
	removed    = "removed"
	changed    = "changed"
	added      = "added"
)

// Place is where a row lies among those of a state. Each number counts from 0 within the one before it, so a page can
// begin anywhere without making the rows that come earlier.
type Place struct{ Level, Actor, Row int }

// State gives a frozen world as rows: one for each actor, followed by one for each of its instances.
type State struct {
	Name    string
	World   *world.World
	Designs *design.Library
	Levels  []string
}

// Page returns the rows from a place on, until they take so many bytes, and the place after them if there are more.
func (s State) Page(from Place, budget int) ([]*events.StateRow, *Place, error) {
	p := statePage{State: s, at: from, budget: budget, time: timestamppb.New(time.UnixMicro(s.World.Time))}
	for p.at.Level < len(s.Levels) {
		if err := p.addLevel(s.Levels[p.at.Level]); err != nil {
			return nil, nil, err
		}
		if p.isFull() {
			return p.rows, &p.at, nil
		}
		p.at = Place{Level: p.at.Level + 1}
	}
	return p.rows, nil, nil
}

// statePage is a page being filled. at is the place of the next row.
type statePage struct {
	State
	at     Place
	budget int
	rows   []*events.StateRow

	time           *timestamppb.Timestamp
	level, mapName string
}

func (p *statePage) isFull() bool { return p.budget <= 0 }

// addLevel gives the designed actors in the design's order, and then those that play has brought.
func (p *statePage) addLevel(name string) (err error) {
	p.level = name
	if p.mapName, err = p.World.Manifest.MapOf(name); err != nil {
		return err
	}
	designed, err := p.World.Manifest.Level(name)
	if err != nil {
		return err
	}
	var placed []*design.Actor
	if designed != nil {
		placed = designed.Actors
	}
	records := p.World.Level(name).Actors
	for p.at.Actor < len(placed) {
		actor := placed[p.at.Actor].Described.Name
		if err := p.addActor(actor, p.isListedAtHome(actor)); err != nil || p.isFull() {
			return err
		}
	}
	for actor, record := range records.Skip(p.at.Actor - len(placed)) {
		// An actor that was destroyed away from its home is listed there.
		isListed := record.IsUndesigned() && !record.State.Destroyed
		if err := p.addActor(string(actor), isListed); err != nil || p.isFull() {
			return err
		}
	}
	return nil
}

// isListedAtHome reports whether a designed actor's row is in its own level, and not in one that it has moved to.
func (p *statePage) isListedAtHome(name string) bool {
	if _, visitor := p.World.Visitor(p.level, name); visitor != nil {
		return visitor.State.Destroyed
	}
	return !p.World.Level(p.level).Actor(name).IsUndesigned()
}

// addActor adds an actor's rows, and moves on to the next actor unless the page has filled.
func (p *statePage) addActor(name string, isListed bool) error {
	actor, err := p.World.FindActor(p.level, name)
	if err != nil {
		return err
	}
	if isListed && actor.Design != nil {
		if err := p.addRowsOf(actor); err != nil || p.isFull() {
			return err
		}
	}
	p.at.Actor++
	p.at.Row = 0
	return nil
}

func (p *statePage) addRowsOf(actor world.LiveActor) error {
	if p.at.Row == 0 {
		p.add(actor, actorRow(actor))
	}
	components, err := p.componentsOf(actor)
	if err != nil {
		return err
	}
	first := 1
	for _, c := range components {
		if skip := p.at.Row - first; skip < c.len() {
			for row := range c.rows(skip) {
				if p.isFull() {
					return nil
				}
				p.add(actor, row)
			}
		}
		first += c.len()
	}
	return nil
}

func (p *statePage) add(actor world.LiveActor, row *events.StateRow) {
	row.World = p.Name
	row.Seq = p.World.Seq
	row.Time = p.time
	row.Map = p.mapName
	row.Level = p.level
	row.Actor = actor.Name
	row.Class = actor.Described().Class
	p.rows = append(p.rows, row)
	p.budget -= row.SizeVT() + 3 // Its tag and length.
	p.at.Row++
}

func actorRow(actor world.LiveActor) *events.StateRow {
	row := &events.StateRow{Kind: "actor", Status: asDesigned}
	setPlace(row, actor.At())
	if actor.Record == nil {
		return row
	}
	state := actor.State()
	row.ChangedSeq = actor.Record.Seq
	switch {
	case state.Destroyed:
		row.Status = removed
		return row
	case state.Spawned:
		row.Status = added
	default:
		row.Status = changed
	}
	rest := proto.CloneOf(state)
	rest.Actor = ""
	rest.Class = ""
	rest.Spawned = false
	rest.At = nil
	row.Detail = stateDetail(rest)
	return row
}

func setPlace(row *events.StateRow, at []float64) {
	if len(at) == 3 {
		row.X, row.Y, row.Z = &at[0], &at[1], &at[2]
	}
}

// maxStateDetailBytes lets any row fit a message, even as JSON.
const maxStateDetailBytes = 256 << 10

func stateDetail(rest codec.Message) string {
	if proto.Size(rest) == 0 {
		return ""
	}
	text, err := codec.JSON.Marshal(rest)
	if err != nil || len(text) > maxStateDetailBytes {
		return Omitted
	}
	return string(text)
}

// Unlisted counts the records that have no row, since today's design or rules have no place for them.
func (s State) Unlisted() (count int, err error) {
	for _, name := range s.Levels {
		level := s.World.Level(name)
		for id, table := range level.Tables.All() {
			binding, err := s.World.Bind(name, id.Actor, id.Component)
			if err != nil {
				return 0, err
			}
			if binding.Status(id, table) == world.Applies && binding.Actor != nil {
				count += table.Records(world.Unmatched).Len()
			} else {
				count += table.Len()
			}
		}
		for actor, record := range level.Actors.All() {
			live, err := s.World.ActorWith(name, string(actor), record)
			if err != nil {
				return 0, err
			}
			if live.Design == nil {
				count++
			}
		}
	}
	return count, nil
}
