package search

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
)

// The log is cut into pages, and a tree of summaries stands over them. A summary
// lists the terms below it, each with a bit for every child that has it. It is
// written once, when its last page is full, so the index costs a commit nothing.
const (
	pageEvents = 256
	fanBits    = 5
	fan        = 1 << fanBits
	topTier    = 6

	// A summary's entries are a term and its bits, in the order of the terms.
	entryBytes = 8

	indexEvery = 2 * time.Second
	// busyPause keeps the indexer to a twentieth of a core while a world is being written.
	busyPause = 19
)

// span is how many events a node of a tier covers. A page is tier 0.
func span(tier int) uint64 { return pageEvents << (fanBits * tier) }

// Index searches the worlds of a store. It is safe for concurrent use.
type Index struct {
	store *store.Store

	mu sync.Mutex
	// done counts each world's summaries of tier 1.
	done map[string]progress
}

// progress is a count of summaries, which holds for as long as its edition.
type progress struct {
	edition store.Edition
	count   uint64
}

// NewIndex returns the index of a store. Searches are right however far behind it is, only slower.
func NewIndex(s *store.Store) *Index { return &Index{store: s, done: map[string]progress{}} }

// Run keeps the index up until ctx ends.
func (x *Index) Run(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(indexEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, head := range x.store.Heads() {
			err := x.CatchUp(ctx, head.World)
			if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrReplaced) {
				log.Warn("cannot index; lookups will be slower", "world", head.World, "cause", err)
			}
		}
	}
}

// CatchUp summarises what a world's log holds now.
func (x *Index) CatchUp(ctx context.Context, world string) (err error) {
	edition := x.store.Edition(world)
	head := x.store.Head(world)
	full := head.GetSeq() / span(1)
	if full == 0 {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	done := x.done[world]
	if done.edition != edition {
		done.edition = edition
		if done.count, err = x.store.CountSummaries(world); err != nil {
			return err
		}
	}
	done.count = max(done.count, head.Base/span(1))
	defer func() { x.done[world] = done }()
	for done.count < full {
		began, seq := time.Now(), x.store.Head(world).Seq
		if err := errors.Join(ctx.Err(), x.summarise(edition, world, done.count)); err != nil {
			return err
		}
		done.count++
		if x.store.Head(world).Seq != seq {
			select {
			case <-time.After(busyPause * time.Since(began)):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// ForgetTrimmed deletes the summaries of history that is gone.
func (x *Index) ForgetTrimmed() error {
	for _, head := range x.store.Heads() {
		edition := x.store.Edition(head.World)
		base := x.store.Head(head.World).Base // The listed head may be of an earlier edition.
		for tier := 1; tier <= topTier && base >= span(tier); tier++ {
			if err := x.store.DropSummaries(edition, tier, base/span(tier)); err != nil {
				return err
			}
		}
	}
	return nil
}

type summary map[term]uint32

func (s summary) encode() []byte {
	data := make([]byte, 0, len(s)*entryBytes)
	for _, t := range slices.Sorted(maps.Keys(s)) {
		data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(data, uint32(t)), s[t])
	}
	return data
}

// summarise writes one summary of tier 1, and those above it that it completes.
func (x *Index) summarise(edition store.Edition, world string, n uint64) error {
	first := n*span(1) + 1
	terms := summary{toolsHaveCells: ^uint32(0)}
	for record, err := range x.store.Records(world, max(first, x.store.Head(world).Base+1), first+span(1)-1) {
		if err != nil {
			return err
		}
		for i, fact := range record.Events {
			if seq := record.Seq + uint64(i); first <= seq && seq < first+span(1) {
				termsOf(record, fact, func(t term) { terms[t] |= 1 << ((seq - first) / pageEvents) })
			}
		}
	}
	written := []store.Summary{{Tier: 1, Number: n, Data: terms.encode()}}
	for tier := 2; tier <= topTier && n%fan == fan-1; tier++ {
		n, terms = n/fan, summary{}
		note := func(child uint64, data []byte) {
			for entry := range slices.Chunk(data, entryBytes) {
				terms[term(binary.BigEndian.Uint32(entry))] |= 1 << child
			}
		}
		for child := range uint64(fan - 1) {
			if _, err := x.store.ReadSummary(world, tier-1, n*fan+child, func(data []byte) { note(child, data) }); err != nil {
				return err
			}
		}
		note(fan-1, written[len(written)-1].Data)
		written = append(written, store.Summary{Tier: tier, Number: n, Data: terms.encode()})
	}
	return x.store.PutSummaries(edition, written)
}

// children returns a bit for each child of a node that may match. Without a sound summary, all may.
func (x *Index) children(world string, q *query, tier int, n uint64) uint32 {
	all := ^uint32(0)
	if q.isEmpty() || (n+1)*span(tier) > x.store.Head(world).GetSeq() {
		return all
	}
	// The log is the truth, and after a failure the search reads that.
	_, _ = x.store.ReadSummary(world, tier, n, func(data []byte) { all = q.matching(data, tier) })
	return all
}

func bitsOf(data []byte, t term) uint32 {
	at := func(i int) term { return term(binary.BigEndian.Uint32(data[i*entryBytes:])) }
	n := len(data) / entryBytes
	if i := sort.Search(n, func(i int) bool { return at(i) >= t }); i < n && at(i) == t {
		return binary.BigEndian.Uint32(data[i*entryBytes+4:])
	}
	return 0
}
