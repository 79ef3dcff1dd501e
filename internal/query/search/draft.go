package search

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// posting says that a page has a term. Its low bits are the page's place in its summary, and the others are the term.
type posting uint32

const postingBits = termBits + fanBits

// stretch is the postings of some consecutive facts, which one summary of tier 1 covers. They may repeat.
type stretch struct {
	first, last uint64
	postings    []posting
}

// stretchKey names a summary of tier 1.
type stretchKey struct {
	edition store.Edition
	number  uint64
}

// numberAt returns that of the summary of tier 1 that covers a seq.
func numberAt(seq uint64) uint64 { return (seq - 1) / span(1) }

// collector turns facts into postings.
type collector struct {
	stretch
	page posting
	// seen has the complements of recent postings, direct-mapped. It drops most repeats, such as a batch's level.
	seen [256]posting
}

// collect takes in a fact of the collector's summary.
func (c *collector) collect(seq uint64, shard term, fact *events.Event) {
	c.page = posting((seq - 1) / pageEvents % fan)
	c.add(shard)
	c.add(playerTrait.of(fact.Player))
	c.add(typeTrait.of(fact.Type()))
	c.add(levelTrait.of(fact.Level))
	if to := kinds.ToLevel(fact); to != "" {
		c.add(levelTrait.of(to))
	}
	for t := range kinds.Touches(fact) {
		c.add(meshTrait.of(t.Mesh))
		c.add(actorTrait.of(t.Actor))
		c.addPlace(placeOf(fact, t))
		c.addPlace(t.To)
	}
}

func (c *collector) addPlace(place []float64) {
	if len(place) == 3 {
		c.add(cellTerm(cellOf(place[0]), cellOf(place[1])))
	}
}

func (c *collector) add(t term) {
	p := posting(t)<<fanBits | c.page
	if slot := &c.seen[int(t)%len(c.seen)]; *slot != ^p {
		*slot = ^p
		c.postings = append(c.postings, p)
	}
}

// Draft gathers the postings of one turn's facts, so that the index need not read those back.
// It is abandoned by dropping it.
type Draft struct {
	index *Index
	world string
	// earlier has the stretches of the summaries before the one that open is in.
	earlier []stretch
	open    collector
}

// NewDraft opens the draft of a world's turn.
func (x *Index) NewDraft(world string) Draft { return Draft{index: x, world: world} }

// Add takes in the turn's next record, and keeps nothing that points into it.
func (d *Draft) Add(record *stored.Record) {
	shard := shardTrait.of(record.Shard)
	for i, fact := range record.Events {
		seq := record.Seq + uint64(i)
		if d.open.first != 0 && numberAt(seq) != numberAt(d.open.first) {
			d.earlier = append(d.earlier, d.open.stretch)
			d.open = collector{}
		}
		if d.open.first == 0 {
			const usualPostings = 3
			d.open.first = seq
			d.open.postings = make([]posting, 0, usualPostings*len(record.Events)+8)
		}
		d.open.last = seq
		d.open.collect(seq, shard, fact)
	}
}

// Publish hands the postings to the index. It must come once the records are on disk, and before the world's next commit.
func (d *Draft) Publish() {
	if d.open.first == 0 {
		return
	}
	edition := d.index.store.Edition(d.world)
	for _, s := range d.earlier {
		d.index.take(edition, s)
	}
	d.index.take(edition, d.open.stretch)
}

// take keeps a stretch until its summary is written, joined to the one before it if no fact lies between them.
func (x *Index) take(edition store.Edition, next stretch) {
	key := stretchKey{edition, numberAt(next.first)}
	if held, ok := x.handed.Get(key); ok && held.last+1 == next.first {
		next.first = held.first
		next.postings = append(held.postings, next.postings...)
	}
	const postingBytes = 4
	x.handed.Put(key, next, int64(postingBytes*cap(next.postings)))
	if next.last%span(1) == 0 {
		select {
		case x.filled <- struct{}{}:
		default:
		}
	}
}
