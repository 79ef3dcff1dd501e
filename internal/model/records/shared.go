package records

import (
	"crypto/sha256"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// SharedSink takes many states of one world, such as those of all its slots, and
// keeps what they have in common once.
//
// An ordinary snapshot writes a whole table again if one record has changed. Here
// pages are named by their content, and cut so that most stay the same from one
// state to the next. Records go in the order in which they were written, since play
// adds to the end of that and regrowth takes from its start. A page ends after a
// record whose seq has a certain hash, so a change moves no other page's ends.
//
// The states must be frozen. Each costs by what differs from the one before it.
//
// A reader takes any pages under any ids, so this is no format of its own.
type SharedSink struct {
	Parts []*stored.BundledPart
	has   map[string]bool
	// These have the pages of the version that was written last of each list of records, level's actors, and the players.
	records map[recordList]*recordPager
	actors  map[string]*actorPager
	players *playerPager
}

type (
	recordPager = pager[world.Key, world.Record, world.Records]
	actorPager  = pager[world.Name, *world.Actor, cow.Map[world.Name, *world.Actor]]
	playerPager = pager[world.Name, world.Player, cow.Map[world.Name, world.Player]]
)

type recordList struct {
	level string
	table world.TableID
	list  world.List
}

// sharedIDBytes is the length of a page's id in a SharedSink. That of a [PartID] is another.
const sharedIDBytes = 16

// NewSharedSink returns one that is empty.
func NewSharedSink() *SharedSink {
	return &SharedSink{
		has:     map[string]bool{},
		records: map[recordList]*recordPager{},
		actors:  map[string]*actorPager{},
	}
}

// Has implements [Sink].
func (s *SharedSink) Has(id []byte) (bool, error) { return s.has[string(id)], nil }

// Put implements [Sink].
func (s *SharedSink) Put(id, data []byte) error {
	s.has[string(id)] = true
	s.Parts = append(s.Parts, &stored.BundledPart{Id: id, Data: data})
	return nil
}

// putPage is [PutPart] for a page of an ordinary snapshot. A SharedSink takes only its id:
// later snapshots may refer to that page, and a trim frees those that its base doesn't name.
func putPage(to Sink, id []byte, encode func() ([]byte, error)) error {
	if _, ok := to.(*SharedSink); ok {
		encode = func() ([]byte, error) { return nil, nil }
	}
	return PutPart(to, id, encode)
}

// putShared stores a page under an id that is made of its bytes.
func (s *SharedSink) putShared(data []byte) ([]byte, error) {
	sum := sha256.Sum256(data)
	id := sum[:sharedIDBytes]
	return id, PutPart(s, id, func() ([]byte, error) { return data, nil })
}

// tablePages stores a table's records, and returns the pages' ids.
func (s *SharedSink) tablePages(level string, id world.TableID, table *world.Table) ([][]byte, error) {
	var all [][]byte
	for _, list := range world.Lists {
		name := recordList{level, id, list}
		if table.Records(list).Len() == 0 {
			delete(s.records, name)
			continue
		}
		if s.records[name] == nil {
			s.records[name] = newRecordPager(list)
		}
		ids, err := s.records[name].write(s, table.Records(list))
		if err != nil {
			return nil, err
		}
		all = append(all, ids...)
	}
	return all, nil
}

func newRecordPager(list world.List) *recordPager {
	seqOf := func(record world.Record) uint64 { return record.Seq }
	return newPager(pageRecords, seqOf, world.DiffRecords, func(page []pageEntry[world.Key, world.Record]) ([]byte, error) {
		entries := make([]*keyed, len(page))
		for i, entry := range page {
			entries[i] = &keyed{entry.key, entry.value}
		}
		return recordPage(list, entries).MarshalVT()
	})
}

// actorPages is tablePages for a level's actors.
func (s *SharedSink) actorPages(name string, level *world.Level) ([][]byte, error) {
	if s.actors[name] == nil {
		s.actors[name] = newPager(pageActors, func(actor *world.Actor) uint64 { return actor.Seq }, cow.Diff[world.Name, *world.Actor], encodeActors)
	}
	return s.actors[name].write(s, level.Actors)
}

func encodeActors(entries []pageEntry[world.Name, *world.Actor]) ([]byte, error) {
	page := new(stored.ActorPage)
	for _, entry := range entries {
		page.Actors = append(page.Actors, storedActor(entry.value))
	}
	return codec.Canonical(page)
}

// playerPages is tablePages for a world's players.
func (s *SharedSink) playerPages(w *world.World) ([][]byte, error) {
	if s.players == nil {
		s.players = newPager(pagePlayers, func(player world.Player) uint64 { return player.Seq }, cow.Diff[world.Name, world.Player], encodePlayers)
	}
	return s.players.write(s, w.Players)
}

func encodePlayers(entries []pageEntry[world.Name, world.Player]) ([]byte, error) {
	list := make([]*stored.Player, len(entries))
	for i, entry := range entries {
		list[i] = storedPlayer(entry.key, entry.value)
	}
	return playerPage(list)
}
