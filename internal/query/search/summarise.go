package search

import (
	"bytes"
	"runtime"
	"slices"

	"github.com/coppice/coppice/internal/storage/store"
)

// summarise adds a summary of tier 1 to the batch, with those above it that it completes.
// It reports whether it had to read the log, for facts that no turn has handed over.
func (b *batch) summarise(edition store.Edition, world string, n uint64) (readLog bool, err error) {
	x := b.index
	first := max(n*span(1), x.store.Head(world).Base) + 1
	last := (n + 1) * span(1)
	held, ok := x.handed.Get(stretchKey{edition, n})
	if !ok {
		held = stretch{first: last + 1, last: last}
	}
	var c collector
	c.postings = slices.Clone(held.postings)
	if err := x.collectFromLog(&c, world, first, held.first-1); err != nil {
		return true, err
	}
	if err := x.collectFromLog(&c, world, max(first, held.last+1), last); err != nil {
		return true, err
	}
	readLog = first < held.first || held.last < last

	made := []store.Summary{{Edition: edition, Tier: 1, Number: n, Data: newSummary(entriesOf(c.postings))}}
	for tier := 2; tier <= topTier && n%fan == fan-1; tier++ {
		n /= fan
		above := store.Summary{Edition: edition, Tier: tier, Number: n}
		if above.Data, err = b.summariseChildren(world, above, made); err != nil {
			return readLog, err
		}
		made = append(made, above)
	}
	b.add(world, made)
	return readLog, nil
}

// collectFromLog reads the facts from one seq through another, and gives way to other work after each page.
func (x *Index) collectFromLog(c *collector, world string, first, last uint64) error {
	for record, err := range x.store.Scan(world, first, last) {
		if err != nil {
			return err
		}
		shard := shardTrait.of(record.Shard)
		for i, fact := range record.Events {
			seq := record.Seq + uint64(i)
			if first <= seq && seq <= last {
				c.collect(seq, shard, fact)
			}
			if seq%pageEvents == 0 {
				runtime.Gosched()
			}
		}
	}
	return nil
}

// entriesOf returns the entries of some postings, which it overwrites.
func entriesOf(postings []posting) []entry {
	entries := make([]entry, 0, len(postings)/2)
	for _, p := range sortedByTerm(postings) {
		t := term(p >> fanBits)
		if len(entries) == 0 || entries[len(entries)-1].term != t {
			entries = append(entries, entry{term: t})
		}
		entries[len(entries)-1].children |= 1 << (p % fan)
	}
	return entries
}

// sortedByTerm is a radix sort in two passes. A sort by comparing would cost more than all the rest of the index.
func sortedByTerm(postings []posting) []posting {
	const digitBits = termBits / 2
	spare := make([]posting, len(postings))
	for shift := fanBits; shift < postingBits; shift += digitBits {
		var places [1 << digitBits]int32
		for _, p := range postings {
			places[p>>shift%(1<<digitBits)]++
		}
		var before int32
		for digit, count := range &places {
			places[digit] = before
			before += count
		}
		for _, p := range postings {
			place := &places[p>>shift%(1<<digitBits)]
			spare[*place] = p
			*place++
		}
		postings, spare = spare, postings
	}
	return postings
}

// summariseChildren makes a summary from those of the tier below. Some of them are not stored yet: they are in the
// batch, or have just been made. One that is nowhere covers only trimmed history.
func (b *batch) summariseChildren(world string, parent store.Summary, made []store.Summary) (summary, error) {
	unstored := slices.Concat(b.summaries, made)
	var entries, spare []entry
	for child := range fan {
		tier := parent.Tier - 1
		number := parent.Number*fan + uint64(child)
		i := slices.IndexFunc(unstored, func(s store.Summary) bool {
			return s.Edition == parent.Edition && s.Tier == tier && s.Number == number
		})
		var below summary
		if i >= 0 {
			below = unstored[i].Data
		} else if _, err := b.index.store.ReadSummary(world, tier, number, func(data []byte) { below = bytes.Clone(data) }); err != nil {
			return nil, err
		}
		if below != nil {
			entries, spare = merge(spare[:0], entries, below, child), entries
			runtime.Gosched()
		}
	}
	return newSummary(entries), nil
}

// merge appends to merged, in order, some entries with the terms of one more child.
func merge(merged, entries []entry, below summary, child int) []entry {
	for t := range below.terms() {
		for len(entries) > 0 && entries[0].term < t {
			merged = append(merged, entries[0])
			entries = entries[1:]
		}
		e := entry{term: t, children: 1 << child}
		if len(entries) > 0 && entries[0].term == t {
			e.children |= entries[0].children
			entries = entries[1:]
		}
		merged = append(merged, e)
	}
	return append(merged, entries...)
}
