package design

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// StoredPlace is a place as protobuf has it: three doubles, which compare here by their bits.
type StoredPlace [24]byte

// PlaceList gives each of a design's instances the number by which the log names its place.
//
// Those numbers are stored, so they must never change, and they rest on nothing but the design's bytes. Instances
// count from 0 in the order in which they lie there, through all actors and components, and on through each part.
// An instance's place is what its bytes begin with. If that is no packed at of three doubles, its place is zeros.
//
// A PlaceList is safe for concurrent use.
type PlaceList struct {
	places []StoredPlace
	// slots is a hash table. Only a writer needs it, so it is made at the first use. A slot has a number plus one in
	// the bits of numberMask, and some of its place's hash in the others.
	slots      []uint32
	numberMask uint32
	fillSlots  sync.Once
}

var (
	// instancePath is the fields Design.actors, Actor.components and Component.instances.
	instancePath = []protowire.Number{1, 3, 4}
	partsPath    = []protowire.Number{15}
	// placePrefix is the tag and the length of Instance.at.
	placePrefix = []byte{1<<3 | byte(protowire.BytesType), byte(len(StoredPlace{}))}

	placeSeed = maphash.MakeSeed()
)

// PlaceList returns that of a level's design, or nil if the manifest has none.
// The manifest holds on to it only if it holds the design too.
func (m *Manifest) PlaceList(level string) (*PlaceList, error) {
	e := m.entry(level)
	if e == nil {
		return nil, nil
	}
	if list := e.placeList.Load(); list != nil {
		return list, nil
	}
	list, err := m.library.placeList(e.hash)
	if e.design.Load() != nil {
		e.placeList.Store(list)
	}
	return list, err
}

func (l *Library) placeList(hash Hash) (*PlaceList, error) {
	return l.placeLists.get(hash, func() (*PlaceList, error) { return l.readPlaceList(hash) })
}

// readPlaceList decodes nothing else of the design, and holds one page of it at a time.
func (l *Library) readPlaceList(hash Hash) (*PlaceList, error) {
	var pages [][]StoredPlace
	err := l.eachPage(hash, func(data []byte) (parts []string, err error) {
		places := make([]StoredPlace, 0, len(data)/(len(placePrefix)+len(StoredPlace{})))
		err = eachString(data, instancePath, func(instance []byte) {
			var place StoredPlace
			if at, ok := bytes.CutPrefix(instance, placePrefix); ok && len(at) >= len(place) {
				place = StoredPlace(at)
			}
			places = append(places, place)
		})
		if err != nil {
			return nil, err
		}
		pages = append(pages, places)
		err = eachString(data, partsPath, func(part []byte) { parts = append(parts, string(part)) })
		return parts, err
	})
	if err != nil {
		return nil, err
	}
	return &PlaceList{places: slices.Concat(pages...)}, nil
}

// eachString visits, in order, the strings or messages that a path of fields leads to.
func eachString(message []byte, path []protowire.Number, visit func([]byte)) error {
	for len(message) > 0 {
		number, wireType, tagSize := protowire.ConsumeTag(message)
		if tagSize < 0 {
			return protowire.ParseError(tagSize)
		}
		size := protowire.ConsumeFieldValue(number, wireType, message[tagSize:])
		if size < 0 {
			return protowire.ParseError(size)
		}
		if number == path[0] && wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[tagSize:])
			if len(path) == 1 {
				visit(value)
			} else if err := eachString(value, path[1:], visit); err != nil {
				return err
			}
		}
		message = message[tagSize+size:]
	}
	return nil
}

// Place returns the place of the instance with a number, or nil. The caller must not change it.
func (p *PlaceList) Place(number uint64) *StoredPlace {
	if p == nil || number >= uint64(len(p.places)) {
		return nil
	}
	return &p.places[number]
}

// lookUpsAtOnce is how many places are looked up together.
const lookUpsAtOnce = 64

// AppendNumbers appends, for each place, the number of the first instance there, or -1. A nil PlaceList has none.
//
// A look-up misses the processor's cache twice, in the slots and in the places. So each of those reads is made for
// many places in a loop of its own, where the misses overlap.
func (p *PlaceList) AppendNumbers(numbers []int, places []*StoredPlace) []int {
	if p == nil {
		return append(numbers, slices.Repeat([]int{-1}, len(places))...)
	}
	p.fillSlots.Do(p.fill)
	for places := range slices.Chunk(places, lookUpsAtOnce) {
		var hashes [lookUpsAtOnce]uint64
		var slots [lookUpsAtOnce]uint32
		var isThere [lookUpsAtOnce]bool
		for i, place := range places {
			hashes[i] = hashOf(place)
		}
		for i := range places {
			slots[i] = p.slots[p.home(hashes[i])]
		}
		for i := range places {
			if !p.mayHold(slots[i], hashes[i]) {
				slots[i] = p.slots[p.probe(p.home(hashes[i]), hashes[i])]
			}
		}
		for i, place := range places {
			isThere[i] = slots[i] != 0 && p.places[p.numberIn(slots[i])] == *place
		}
		for i, place := range places {
			if !isThere[i] {
				slots[i] = *p.slot(place)
			}
			numbers = append(numbers, p.numberIn(slots[i]))
		}
	}
	return numbers
}

func (p *PlaceList) fill() {
	p.slots = make([]uint32, len(p.places)+len(p.places)/2+1)
	p.numberMask = 1<<bits.Len(uint(len(p.places))) - 1
	for i := range p.places {
		place := &p.places[i]
		if slot := p.slot(place); *slot == 0 {
			*slot = uint32(hashOf(place))&^p.numberMask | uint32(i+1)
		}
	}
}

func hashOf(place *StoredPlace) uint64 { return maphash.Bytes(placeSeed, place[:]) }

// home returns the slot at which the search for a hash begins.
func (p *PlaceList) home(hash uint64) int {
	i, _ := bits.Mul64(hash, uint64(len(p.slots)))
	return int(i)
}

// numberIn returns -1 for an empty slot.
func (p *PlaceList) numberIn(slot uint32) int { return int(slot&p.numberMask) - 1 }

func (p *PlaceList) mayHold(slot uint32, hash uint64) bool {
	return (slot^uint32(hash))&^p.numberMask == 0
}

// probe returns the first slot from i on that is empty, or that may hold a place with the hash.
func (p *PlaceList) probe(i int, hash uint64) int {
	for ; ; i++ {
		if i == len(p.slots) {
			i = 0
		}
		if p.slots[i] == 0 || p.mayHold(p.slots[i], hash) {
			return i
		}
	}
}

// slot returns the one that holds a place, or the empty one where it belongs.
func (p *PlaceList) slot(place *StoredPlace) *uint32 {
	hash := hashOf(place)
	i := p.probe(p.home(hash), hash)
	for p.slots[i] != 0 && p.places[p.numberIn(p.slots[i])] != *place {
		i = p.probe(i+1, hash)
	}
	return &p.slots[i]
}

// Bytes returns the most memory that the list comes to take: each place, and a slot and a half.
func (p *PlaceList) Bytes() int64 { return int64(len(p.places) * (len(StoredPlace{}) + 6)) }
