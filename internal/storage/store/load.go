package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

// loadBytes is how much a transaction of a load holds.
const loadBytes = 8 << 20

// Loader fills a new store from the entries of backups, and checks each world's hash chain on the way.
// A world takes entries up to its first fault. Nothing else may use the store meanwhile.
type Loader struct {
	// Wants, if set, picks the worlds to load.
	Wants func(world string) bool
	// Keeps, if set, ends each world before the first record that it refuses.
	Keeps func(world string, record *stored.Record) bool
	// Until, if not 0, is the time that Keeps goes by. A base from later is taken only where nothing else reaches it.
	Until int64

	store  *Store
	worlds map[string]*Loaded
	runs   map[string]*Run
	size   int
	// derived takes snapshots, parts and the feed's cursors, by their buckets.
	derived map[string]*sweeper
}

// Loaded is what came of one world.
type Loaded struct {
	// Goal is the latest head that the entries told of.
	Goal *stored.Head
	// Cut says that Keeps has ended the world, and Fault that something else has.
	Cut   bool
	Fault error
	// passedBase is the seq of a base that was not taken, since Until is before it.
	passedBase uint64
}

var errMissing = errors.New("is missing")

// NewLoader returns a loader of the store.
func (s *Store) NewLoader() *Loader {
	return &Loader{store: s, worlds: map[string]*Loaded{}, runs: map[string]*Run{}, derived: map[string]*sweeper{}}
}

func (l *Loader) run(world string) *Run {
	if l.runs[world] == nil {
		l.runs[world] = l.store.NewRun(world)
	}
	return l.runs[world]
}

func (l *Loader) wants(world string) bool { return l.Wants == nil || l.Wants(world) }

// open returns a world that still takes entries, or nil.
func (l *Loader) open(world string) *Loaded {
	if w := l.worlds[world]; w != nil && !w.Cut && w.Fault == nil {
		return w
	}
	return nil
}

// Add takes the next entry. Heads must come before the rest of their backup, blobs before blocks, and those before
// outcomes.
func (l *Loader) Add(entry *stored.Entry) (err error) {
	switch item := entry.Item.(type) {
	case *stored.Entry_Head:
		if world := item.Head.World; l.wants(world) {
			l.worlds[world] = cmp.Or(l.worlds[world], new(Loaded))
			l.worlds[world].Goal = item.Head
		}
	case *stored.Entry_Base:
		err = l.base(string(item.Base.Key), item.Base.Value)
	case *stored.Entry_Blob:
		err = l.blob(item.Blob, entry.Mark)
	case *stored.Entry_Block:
		err = l.block(item.Block)
	case *stored.Entry_Outcome:
		err = l.outcome(item.Outcome)
	case *stored.Entry_Action:
		err = l.action(item.Action)
	case *stored.Entry_Snapshot:
		err = l.snapshot(snapshotsBucket, item.Snapshot)
	case *stored.Entry_Part:
		err = l.snapshot(partsBucket, item.Part)
	case *stored.Entry_Feed:
		err = l.feed(item.Feed)
	}
	if err == nil && l.size >= loadBytes {
		err = l.flush(nil)
	}
	return err
}

func (l *Loader) blob(pair *stored.Pair, recorded *int64) error {
	blob, err := blobOf(pair)
	if err != nil {
		return err
	}
	mark := markWithoutRecord(blob.Kind)
	if recorded != nil {
		mark = Mark(*recorded)
	}
	run := l.run("")
	run.AddBlob(blob)
	run.ChangeMarks(blobIDOf(pair.Key).SetMark(mark))
	l.size += len(blob.Data)
	return nil
}

func (l *Loader) base(world string, value []byte) error {
	w := l.open(world)
	if w == nil {
		return nil
	}
	base, err := decodeBase(value)
	if err != nil {
		return err
	}
	if l.Until != 0 && l.Until < w.Goal.Horizon {
		w.passedBase = base.Seq
		// A world that an earlier backup has begun may go on in this one's blocks, which come after its bases.
		if l.run(world).seq() == 0 {
			l.endIfTrimmed(world)
		}
		return nil
	}
	if len(l.run(world).segments) > 0 {
		if err := l.flush(nil); err != nil {
			return err
		}
	}
	run := l.run(world)
	run.Head().Horizon = w.Goal.Horizon
	l.size += len(value)
	return run.SetBase(base)
}

// endIfTrimmed ends a world whose next events are in no backup, since a trim or a deletion took them first.
func (l *Loader) endIfTrimmed(world string) {
	w, run := l.worlds[world], l.run(world)
	if run.seq() >= w.passedBase {
		return
	}
	w.Cut = true
	w.Fault = nil
	if !w.Goal.Deleted && l.Until >= run.time() {
		w.Fault = fmt.Errorf("%w before the backup was made", ErrTrimmed)
	}
}

func (l *Loader) block(value []byte) error {
	b, err := decodeBlock(value)
	if err != nil {
		return err
	}
	if len(l.run("").blobs) > 0 { // The block may number the instances of these designs.
		if err := l.flush(nil); err != nil {
			return err
		}
	}
	reader := l.store.places.newReader()
	defer reader.release()
	for segment, data := range b.segments() {
		world := segment.Head.GetWorld()
		w := l.open(world)
		if w == nil || segmentIsDead(segment, w.Goal) {
			continue
		}
		var keeps func(*stored.Record) bool
		if l.Keeps != nil {
			keeps = func(record *stored.Record) bool { return l.Keeps(world, record) }
		}
		run := l.run(world)
		frames, err := reader.framesAfter(run.seq(), run.Chain(), segment, data)
		if err == nil {
			w.Cut, err = run.adopt(segment.Head, frames, manifestOf(segment), keeps)
		}
		w.Fault = err
		if errors.Is(w.Fault, errMissing) {
			l.endIfTrimmed(world)
		}
		l.size += len(data)
	}
	return nil
}

// framesAfter returns a segment's records after a seq, if they lead from the chain there to the segment's head.
func (r frameReader) framesAfter(seq uint64, chain []byte, segment *stored.Segment, data []byte) ([]frame, error) {
	to := segment.Head
	if to.GetSeq() <= seq {
		return nil, nil
	}
	frames, err := r.framesOf(segment, data)
	if err != nil {
		return nil, err
	}
	fresh := frames[:0]
	for _, f := range frames {
		if f.lastSeq <= seq {
			continue
		}
		if f.firstSeq != seq+1 {
			return nil, fmt.Errorf("%w: seq %d %w", ErrDamaged, seq+1, errMissing)
		}
		fresh = append(fresh, f)
		seq = f.lastSeq
		chain = link(chain, f.record)
	}
	if len(fresh) > 0 && (seq != to.Seq || !bytes.Equal(chain, to.Chain)) {
		return nil, fmt.Errorf("%w: the hash chain breaks between seq %d and %d", ErrDamaged, fresh[0].firstSeq, seq)
	}
	return fresh, nil
}

// adopt appends the next frames, which another store had before the head to. It reports whether keeps refused one.
func (r *Run) adopt(
	to *stored.Head, frames []frame, manifest design.Hash, keeps func(*stored.Record) bool,
) (cut bool, err error) {
	for _, f := range frames {
		record := new(stored.Record)
		if err := record.UnmarshalVT(HeaderOf(f.record)); err != nil {
			return false, fmt.Errorf("%w: seq %d can't be read", ErrDamaged, f.firstSeq)
		} else if keeps != nil && !keeps(record) {
			return true, nil
		}
		r.appendEncoded(f, record.Time, link(r.Chain(), f.record), manifest)
	}
	if r.head != nil && to != nil && r.head.Seq == to.Seq {
		r.head.Epoch, r.head.Manifest, r.head.Owed, r.head.Decided = to.Epoch, to.Manifest, to.Owed, to.Decided
		r.head.Leased = to.Leased
		r.head.Alarm = to.Alarm
	}
	return false, nil
}

func (l *Loader) outcome(pair *stored.Pair) error {
	id, world := splitOutcomeKey(pair.Key)
	outcome := new(stored.Outcome)
	if err := outcome.UnmarshalVT(pair.Value); err != nil || !l.wants(world) {
		return err
	}
	if w := l.worlds[world]; w != nil && outcomeIsDead(outcome, w.Goal) {
		return nil
	}
	if outcome.GetReceipt().GetSeq() <= l.run(world).seq() && (outcome.GetRefusal() == nil || l.open(world) != nil) {
		l.run(world).SetOutcome(id, outcome)
		l.size += len(pair.Key) + len(pair.Value)
	}
	return nil
}

// snapshot takes a snapshot or a part, both of whose keys go on with a seq. One from beyond the head would stand for other events.
func (l *Loader) snapshot(bucket []byte, pair *stored.Pair) error {
	world, rest, _ := bytes.Cut(pair.Key, []byte{0})
	if l.worlds[string(world)] == nil || len(rest) < 8 || binary.BigEndian.Uint64(rest) > l.run(string(world)).seq() {
		return nil
	}
	return l.derive(bucket, pair.Key, pair.Value)
}

func (l *Loader) feed(pair *stored.Pair) error {
	cursor, world := new(stored.FeedCursor), string(pair.Key)
	if err := cursor.UnmarshalVT(pair.Value); err != nil || l.worlds[world] == nil {
		return err
	}
	cursor.Seq = min(cursor.Seq, l.run(world).seq())
	value, err := cursor.MarshalVT()
	return errors.Join(err, l.derive(feedBucket, pair.Key, append([]byte{}, value...)))
}

func (l *Loader) derive(bucket, key, value []byte) error {
	if l.derived[string(bucket)] == nil {
		l.derived[string(bucket)] = &sweeper{store: l.store, bucket: bucket}
	}
	return l.derived[string(bucket)].set(key, value)
}

func (l *Loader) flush(cursor []byte) error {
	var runs []*Run
	for _, run := range l.runs {
		runs = append(runs, run)
	}
	l.runs, l.size = map[string]*Run{}, 0
	return l.store.CommitAt(runs, cursor)
}

// Finish commits the rest, with a cluster's cursor unless that is nil, and says what came of each world.
func (l *Loader) Finish(cursor []byte) (map[string]*Loaded, error) {
	for world, w := range l.worlds {
		if run := l.run(world); run.seq() > 0 { // One that ends early has only the marks before its end.
			run.Head().Restores = lineage.Through(w.Goal.Restores, run.seq())
		}
		if l.open(world) == nil {
			continue
		}
		if l.Until != 0 && l.Until < w.Goal.Horizon {
			w.Cut = true
			l.endIfTrimmed(world)
		} else {
			w.Fault = l.run(world).arriveAt(w.Goal)
		}
	}
	err := l.flush(cursor)
	for _, sweep := range l.derived {
		err = errors.Join(err, sweep.flush())
	}
	return l.worlds, err
}

// arriveAt checks that a run has come to another store's head, and takes that over.
func (r *Run) arriveAt(goal *stored.Head) error {
	if r.seq() != goal.Seq || !bytes.Equal(r.Chain(), goal.Chain) {
		return fmt.Errorf("%w: seq %d is missing", ErrDamaged, r.seq()+1)
	}
	head := r.Head()
	head.Epoch, head.Manifest, head.Owed, head.Decided = goal.Epoch, goal.Manifest, goal.Owed, goal.Decided
	head.Alarm = goal.Alarm
	head.Horizon, head.Deleted = goal.Horizon, goal.Deleted
	head.Leased = goal.Leased
	head.Restores = goal.Restores
	head.Detours = goal.Detours
	return nil
}
