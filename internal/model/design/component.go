package design

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// What an instance has where its design says nothing.
var (
	NoRotation = [4]float32{0, 0, 0, 1}
	NoScale    = [3]float32{1, 1, 1}
)

// Component is a designed instanced-mesh component.
type Component struct {
	Name, Mesh string
	Kind       events.ComponentKind_Value
	*Instances
}

// Instances are those of a component. They are kept in columns, less those that no instance uses.
type Instances struct {
	CustomCount int
	// Fingerprint is equal for components with the same instances in the same order.
	Fingerprint Hash
	*Stacks

	rotations  [][4]float32
	scales     [][3]float32
	custom     []float32
	animations []int32
	ids        []optionalID
	// byID lists the instances that have ids, in the order of those.
	byID []uint32

	numberOnce sync.Once
	numbering  *Numbering
}

// indexed lets all components with one fingerprint share their instances. A table holds on to those that number its
// records, and would otherwise keep a copy in memory from each design that an update has replaced.
var indexed cache[Instances]

type optionalID struct {
	id  int32
	set bool
}

// NewComponent indexes a checked component.
func NewComponent(from *events.Component) *Component {
	customCount := int(from.CustomCount)
	for _, instance := range from.Instances {
		customCount = max(customCount, min(len(instance.Custom), events.MaxCustomValues))
	}
	sum := fingerprint(from.Instances, customCount)
	instances, _ := indexed.get(sum, func() (*Instances, error) { return newInstances(from.Instances, customCount, sum), nil })
	return &Component{from.Name, from.Mesh, from.Kind, instances}
}

func newInstances(from []*events.Instance, customCount int, fingerprint Hash) *Instances {
	c := &Instances{CustomCount: customCount, Fingerprint: fingerprint}
	places := make([]geom.Vec, len(from))
	for i, instance := range from {
		places[i] = geom.At(instance.At)
	}
	var numbers []uint32
	c.Stacks, numbers = NewStacks(places)
	c.custom = make([]float32, c.CustomCount*len(places))
	for i, instance := range from {
		c.set(int(numbers[i]), instance)
	}
	slices.SortStableFunc(c.byID, func(a, b uint32) int { return cmp.Compare(c.ids[a].id, c.ids[b].id) })
	return c
}

func (c *Instances) set(i int, instance *events.Instance) {
	if len(instance.Rotation) > 0 {
		setCell(&c.rotations, c.Len(), NoRotation, i, [4]float32(instance.Rotation))
	}
	if len(instance.Scale) > 0 {
		setCell(&c.scales, c.Len(), NoScale, i, [3]float32(instance.Scale))
	}
	setCell(&c.animations, c.Len(), 0, i, instance.GetAnimation())
	if instance.Id != nil {
		setCell(&c.ids, c.Len(), optionalID{}, i, optionalID{*instance.Id, true})
		c.byID = append(c.byID, uint32(i))
	}
	copy(c.Custom(i), instance.Custom)
}

// setCell makes a column when it first needs to hold something other than blank.
func setCell[T comparable](column *[]T, rows int, blank T, i int, value T) {
	if *column == nil {
		if value == blank {
			return
		}
		*column = slices.Repeat([]T{blank}, rows)
	}
	(*column)[i] = value
}

func cell[T any](column []T, blank T, i int) T {
	if column == nil {
		return blank
	}
	return column[i]
}

func fingerprint(instances []*events.Instance, customCount int) Hash {
	hash := sha256.New()
	buf := binary.AppendUvarint(nil, uint64(customCount))
	hash.Write(buf)
	for _, instance := range instances {
		size := instance.SizeVT()
		buf = binary.AppendUvarint(buf[:0], uint64(size))
		buf = slices.Grow(buf, size)[:len(buf)+size]
		_, _ = instance.MarshalToSizedBufferVT(buf) // It holds only numbers, which always encode.
		hash.Write(buf)
	}
	return Hash(hash.Sum(nil))
}

// Rotation returns an instance's rotation.
func (c *Instances) Rotation(instance int) [4]float32 { return cell(c.rotations, NoRotation, instance) }

// Scale returns an instance's scale.
func (c *Instances) Scale(instance int) [3]float32 { return cell(c.scales, NoScale, instance) }

// Animation returns a skinned instance's animation index.
func (c *Instances) Animation(instance int) int32 { return cell(c.animations, 0, instance) }

// Custom returns an instance's custom values, which the caller must not change.
func (c *Instances) Custom(instance int) []float32 {
	from, to := instance*c.CustomCount, (instance+1)*c.CustomCount
	return c.custom[from:to:to]
}

// HasIDs reports whether any instance has an id.
func (c *Component) HasIDs() bool { return c != nil && c.ids != nil }

// ID returns a skinned instance's id.
func (c *Instances) ID(instance int) (int32, bool) {
	id := cell(c.ids, optionalID{}, instance)
	return id.id, id.set
}

// WithID returns the first instance that has id.
func (c *Component) WithID(id int32) (instance int, ok bool) {
	if !c.HasIDs() {
		return 0, false
	}
	i, ok := slices.BinarySearchFunc(c.byID, id, func(instance uint32, id int32) int { return cmp.Compare(c.ids[instance].id, id) })
	if !ok {
		return 0, false
	}
	return int(c.byID[i]), true
}

// SharesID reports whether several instances have id, which then names none of them.
func (c *Component) SharesID(id int32) bool {
	if !c.HasIDs() {
		return false
	}
	first, _ := slices.BinarySearchFunc(c.byID, id, func(instance uint32, id int32) int {
		return cmp.Compare(c.ids[instance].id, id)
	})
	return first+1 < len(c.byID) && c.ids[c.byID[first+1]].id == id
}

// Found is an instance with its key.
type Found struct {
	Instance int
	At       geom.Vec
	Nth      uint32
}

// Key returns the key of an instance that is known only by its number.
func (c *Instances) Key(instance int) Found {
	place, nth := c.Locate(instance)
	return Found{instance, c.Place(place), nth}
}

// Find returns the instance that an event's key names: the one with that id if
// it stands within reach, or else the nth of the nearest place (I2, I11).
// A nil component has no instances.
func (c *Component) Find(at geom.Vec, nth uint32, id *int32, reach geom.Reach) (Found, bool) {
	if c == nil {
		return Found{}, false
	}
	if id != nil {
		if instance, ok := c.WithIDNear(*id, at, reach); ok {
			return c.Key(instance), true
		}
	}
	place, ok := c.Exactly(at)
	if !ok && reach.Distance > 0 {
		place, ok = c.Tree().Nearest(at, reach)
	}
	if !ok {
		return Found{}, false
	}
	first, size := c.Stack(place)
	return Found{first + int(nth), c.Place(place), nth}, int(nth) < size
}

// At returns the instance with exactly this key.
func (c *Component) At(at geom.Vec, nth uint32) (Found, bool) {
	return c.Find(at, nth, nil, geom.Reach{})
}

// WithIDNear returns the instance that has id, unless it stands elsewhere.
func (c *Component) WithIDNear(id int32, at geom.Vec, reach geom.Reach) (instance int, ok bool) {
	instance, ok = c.WithID(id)
	if ok {
		_, ok = reach.Between(c.Key(instance).At, at)
	}
	return instance, ok
}

// KeyID returns the id that an instance's key holds: its own, only where instances share a place (I11).
func (c *Component) KeyID(at geom.Vec, nth uint32) *int32 {
	if !c.HasIDs() {
		return nil
	}
	if place, ok := c.Exactly(at); ok {
		if first, size := c.Stack(place); size > 1 && int(nth) < size && c.ids[first+int(nth)].set {
			return new(c.ids[first+int(nth)].id)
		}
	}
	return nil
}

// Bytes returns the memory that the instances and their index take.
func (c *Instances) Bytes() int {
	return 24*len(c.Tree().Places()) + 16*len(c.rotations) + 12*len(c.scales) + 8*len(c.ids) +
		4*(len(c.table)+len(c.first)+len(c.custom)+len(c.animations)+len(c.byID))
}
