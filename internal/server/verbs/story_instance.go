package verbs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
)

const (
	// maxOthers bounds the other stems in a story, and likewise the other plants.
	maxOthers = 200
	// samePlace, in centimetres, is how near a plant must have been to count as in an instance's place.
	samePlace = 10
)

// spot is what is, and has been, in the place of one instance.
type spot struct {
	// address is the instance's, with the design's own place.
	address records.Address
	// stems are by their nth. They are of list, and isPinned says that they stay with an older design (I8).
	stems    map[uint32]search.Stem
	list     world.List
	isPinned bool
	// plant is the instance if play added it, and plants are all those of the place, the latest first.
	plant  *search.Plant
	plants []*search.Plant
}

func (s *storyteller) ofInstance(a records.Address, key *events.InstanceKey, reach float64) (err error) {
	if key.Uid != "" {
		return s.ofNamedPlant(a, key.Uid)
	}
	if a.Name == "" || a.Component == "" {
		if a, err = s.nearestInstance(a, reach); err != nil {
			return err
		}
	}
	sp := &spot{address: a}
	if !a.Added {
		err = s.findStems(sp, key.Id)
	}
	if err = cmp.Or(err, s.findPlants(sp)); err != nil {
		return err
	}
	if a.Added && sp.plant == nil {
		return s.noSuchInstance(a)
	}
	if err := s.readSpot(sp); err != nil {
		return err
	}
	if a.Added {
		err = s.ofPlant(sp.plant, a)
	} else {
		err = s.ofStem(sp, sp.address.Nth)
	}
	if err != nil {
		return err
	}
	return s.ofOthers(sp)
}

func (s *storyteller) noSuchInstance(a records.Address) error {
	return s.neverHad(fmt.Sprintf("%s/%s has no such instance at %s", a.Name, a.Component, describePlace(*a.At)))
}

// findStems gives a spot the design's place and mesh, and a stem for each instance that is designed there.
func (s *storyteller) findStems(sp *spot, id *int32) error {
	a := &sp.address
	binding, err := s.World.Bind(a.Level, a.Name, a.Component)
	if err != nil {
		return err
	}
	level := s.World.Level(a.Level)
	if binding.Design != nil {
		a.Mesh = binding.Design.Mesh
	} else if ids := level.TableIDs(a.Name, a.Component); len(ids) > 0 {
		a.Mesh = ids[0].Mesh
	}
	basis, err := binding.BasisOf(level.Tables.At(tableOf(*a)), s.Designs())
	sp.isPinned = basis != nil && basis != binding.Design
	sp.stems = map[uint32]search.Stem{a.Nth: {}}
	sp.list = world.Unmatched
	// A record that matches nothing may lie within the tolerance of an instance that another has taken.
	found, ok := basis.Find(*a.At, a.Nth, id, binding.Settings.Reach())
	if ok && (found.At == *a.At || s.heldAt(*a, world.Unmatched).Record.Seq == 0) {
		a.At = &found.At
		a.Nth = found.Nth
		sp.list = world.Designed
		sp.stems = map[uint32]search.Stem{a.Nth: {}}
		for nth := range uint32(maxOthers + 1) {
			if _, isDesigned := basis.At(found.At, nth); isDesigned {
				sp.stems[nth] = search.Stem{}
			}
		}
		_, s.OthersCut = basis.At(found.At, maxOthers+1)
	}
	return err
}

func tableOf(a records.Address) world.TableID {
	return world.TableID{Actor: a.Name, Component: a.Component, Mesh: a.Mesh}
}

// heldAt looks under the address's mesh first, and then under any that the component has had (U3).
func (s *storyteller) heldAt(a records.Address, list world.List) undo.Holding {
	key := world.KeyOf(*a.At, a.Nth)
	held := records.HoldingAt(s.World, undo.InstanceSite(a.Level, tableOf(a), list, key))
	if held.Seq() != 0 || list == world.Designed {
		return held
	}
	for _, id := range s.World.Level(a.Level).TableIDs(a.Name, a.Component) {
		for _, other := range []world.List{list, world.Designed} {
			found := records.HoldingAt(s.World, undo.InstanceSite(a.Level, id, other, key))
			if found.Seq() != 0 && (other == list || list == world.Unmatched && id.Mesh != a.Mesh) {
				found.List = list
				return found
			}
		}
	}
	return held
}

// findPlants lists those that have been in a spot. One that stands there comes before any that had its key.
func (s *storyteller) findPlants(sp *spot) error {
	a := sp.address
	anything := records.Address{At: a.At}
	anything.Level = a.Level
	plants, err := s.PlantsAt(anything, samePlace, maxOthers+1)
	s.OthersCut = s.OthersCut || len(plants) > maxOthers
	sp.plants = plants[:min(len(plants), maxOthers)]
	if err != nil || !a.Added {
		return err
	}
	if held := s.heldAt(a, world.Added); held.Seq() != 0 {
		sp.plant = &search.Plant{Origin: held.Record.Details().Origin, Address: a}
	} else {
		sp.plant, err = s.lastPlantAt(a)
	}
	if sp.plant == nil || err != nil {
		return err
	}
	sp.plants = slices.DeleteFunc(sp.plants, func(p *search.Plant) bool { return p.Origin == sp.plant.Origin })
	sp.plants = append(sp.plants, sp.plant)
	return nil
}

func (s *storyteller) lastPlantAt(a records.Address) (*search.Plant, error) {
	plants, err := s.PlantsAt(a, 0, maxOthers)
	if i := slices.IndexFunc(plants, func(p *search.Plant) bool { return p.Nth == a.Nth }); i >= 0 {
		return plants[i], err
	}
	return nil, err
}

// readSpot fills the accounts. The others, if there are any, share half of the answer.
func (s *storyteller) readSpot(sp *spot) error {
	others := len(sp.stems) + len(sp.plants) - 1
	if others > 0 {
		s.account.Budget /= 2
	}
	share := s.account.Budget / max(others, 1)
	accountOf := func(isAsked bool) *search.Account {
		if isAsked {
			return s.account
		}
		return &search.Account{Budget: share}
	}
	for _, plant := range sp.plants {
		plant.Account = accountOf(plant == sp.plant)
	}
	for nth := range sp.stems {
		a := sp.address
		a.Nth = nth
		sp.stems[nth] = search.Stem{Account: accountOf(nth == sp.address.Nth), Written: s.heldAt(a, sp.list).Record.Seq}
	}
	if len(sp.stems) > 0 {
		if err := s.Stack(sp.address, sp.isPinned, sp.stems); err != nil {
			return err
		}
	}
	return s.Plants(sp.plants)
}

// ofOthers tells of the rest of a spot: the stems in their order, and then the plants from the oldest.
func (s *storyteller) ofOthers(sp *spot) error {
	room := s.budget - s.SizeVT()
	tell := func(account *search.Account, of func(*storyteller) error) error {
		if account == s.account || room < 0 {
			s.OthersCut = s.OthersCut || account != s.account
			return nil
		}
		other := *s
		other.Story = new(events.Story)
		other.account = account
		err := of(&other)
		room -= other.SizeVT()
		s.Others = append(s.Others, other.Story)
		return err
	}
	for _, nth := range slices.Sorted(maps.Keys(sp.stems)) {
		if err := tell(sp.stems[nth].Account, func(o *storyteller) error { return o.ofStem(sp, nth) }); err != nil {
			return err
		}
	}
	stems := len(s.Others)
	for _, plant := range sp.plants {
		if err := tell(plant.Account, func(o *storyteller) error { return o.ofPlant(plant, sp.address) }); err != nil {
			return err
		}
	}
	slices.Reverse(s.Others[stems:])
	return nil
}

func (s *storyteller) ofStem(sp *spot, nth uint32) error {
	a := sp.address
	a.Nth = nth
	held := s.heldAt(a, sp.list)
	s.Standing = records.Standing(&held, &held)
	if list := s.account.Events(); sp.list != world.Designed && held.Seq() == 0 {
		if len(list) == 0 {
			return s.noSuchInstance(a)
		}
		if actor, err := s.World.FindActor(a.Level, a.Name); err == nil && actor.Design == nil {
			s.Standing = events.Standing_gone // It came with a spawned actor's own design (I9).
		}
	}
	a.Mesh = held.Table.Mesh
	return s.sumUpInstance(a, held.Record, "")
}

// ofNamedPlant tells of the instance that has a uid, or of the last one that had it (I15).
func (s *storyteller) ofNamedPlant(a records.Address, uid string) (err error) {
	a.Added = true
	var plant *search.Plant
	for _, table := range s.World.Level(a.Level).TablesOf(a.Name, a.Component) {
		if key, stands := table.AddedWithUID(uid); stands {
			a.At = &key.At
			plant = &search.Plant{Origin: table.Records(world.Added).At(key).Details().Origin, Address: a}
		}
	}
	if plant == nil {
		plant, err = s.PlantNamed(a, uid)
	}
	if plant == nil || err != nil {
		return cmp.Or(err, s.neverHad(fmt.Sprintf("%s/%s has no instance with the uid %q", a.Name, a.Component, uid)))
	}
	plant.Account = s.account
	if err := s.Plants([]*search.Plant{plant}); err != nil {
		return err
	}
	err = s.ofPlant(plant, plant.Address)
	if err == nil {
		s.Instance.Uid = uid
	}
	return err
}

// ofPlant takes the address at which the plant was asked for, and says so if it has been moved from there.
func (s *storyteller) ofPlant(plant *search.Plant, asked records.Address) error {
	s.Standing = events.Standing_gone
	if plant.Record.Seq != 0 {
		s.Standing = events.Standing_added
	}
	var moved string
	for _, event := range s.account.Events() {
		to := event.GetInstanceChanged().GetTo()
		if len(to) == 3 && geom.At(to) == *plant.At && plant.At.DistanceSquared(*asked.At) > 0 {
			moved = fmt.Sprintf("It had been moved to %s %s.", describePlace(*plant.At), when(event))
			if plant.Record.Seq != 0 {
				moved = fmt.Sprintf("It was moved to %s %s.", describePlace(*plant.At), when(event))
			}
		}
	}
	if err := s.goTo(plant.Level); err != nil {
		return err
	}
	plant.Added = true
	return s.sumUpInstance(plant.Address, plant.Record, moved)
}

func (s *storyteller) sumUpInstance(a records.Address, record world.Record, outlook string) error {
	binding, err := s.World.Bind(a.Level, a.Name, a.Component)
	if err != nil {
		return err
	}
	s.Mesh = a.Mesh
	s.Instance = &events.InstanceKey{
		Actor: a.Name, Component: a.Component, At: a.At.Slice(), Nth: a.Nth, Added: a.Added, Uid: record.Details().UID,
	}
	subject := areas.Subject{At: *a.At, Instance: true, Actor: binding.Described()}
	table := s.World.Level(a.Level).Tables.At(tableOf(a))
	if record.Removed {
		outlook = s.regrowth(record, binding.Settings.RegrowAfter(s.Mesh), table.Whole, subject)
	}
	if after := binding.Settings.RestoreAfter(s.Mesh); after > 0 && s.Standing == events.Standing_changed {
		outlook = s.restoration(record, after, table.Whole, subject)
	}
	return s.sumUp(a, record.Seq, outlook, s.cover.Deciding(subject))
}
