package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/s3test"
	"github.com/coppice/coppice/internal/wire/stored"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error with %q", err, says)
	}
}

// unreliable is a real place, whose uploads a test can interfere with.
type unreliable struct {
	place
	around func(ctx context.Context, name string, put func() error) error
}

func (u *unreliable) put(ctx context.Context, name string, content body) error {
	put := func() error { return u.place.put(ctx, name, content) }
	if u.around == nil {
		return put()
	}
	return u.around(ctx, name, put)
}

// stepper is a follower whose periods and clock the test moves.
type stepper struct {
	*Follower
	t     *testing.T
	store *store.Store
	place *unreliable
	clock *atomic.Int64
	dir   string
}

func newClock() *atomic.Int64 {
	clock := new(atomic.Int64)
	clock.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	return clock
}

func newStepper(t *testing.T, address string, clock *atomic.Int64, service Service) *stepper {
	data, err := store.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, data.Close()) })
	p, err := openPlace(address)
	must(t, err)
	s := &stepper{t: t, store: data, place: &unreliable{place: p}, clock: clock, dir: address}
	source := &Source{Store: data, IsCurrent: true, Now: s.now, Confirmed: s.now}
	if service.Partitions > 0 {
		source.Position = func([]byte) uint64 { return data.Head("w").GetSeq() }
	}
	service.Sources = map[int]func() *Source{0: func() *Source { return source }}
	service.Data = t.TempDir()
	options := Options{Every: leastEvery, WholeEvery: 24 * time.Hour, Keep: 72 * time.Hour}
	s.Follower = newFollower(s.place, options, service, slog.New(slog.NewTextHandler(t.Output(), nil)))
	s.stopping = t.Context()
	t.Cleanup(s.lines[0].abandonWhole)
	return s
}

func alone(t *testing.T) *stepper { return newStepper(t, t.TempDir(), newClock(), Service{ID: "one"}) }

func (s *stepper) now() time.Time { return time.UnixMicro(s.clock.Load()) }

func (s *stepper) pass(d time.Duration) { s.clock.Add(d.Microseconds()) }

// write logs one event, a minute later.
func (s *stepper) write() {
	s.pass(time.Minute)
	run := s.store.NewRun("w")
	record := &stored.Record{Seq: s.store.Head("w").GetSeq() + 1, Events: []*events.Event{{Level: "L"}}}
	must(s.t, run.Append(record))
	must(s.t, s.store.Commit([]*store.Run{run}))
}

func (s *stepper) try() error { return s.lines[0].step(s.t.Context(), false) }

// step takes a period, and waits for any whole backup that it begins.
func (s *stepper) step() {
	s.t.Helper()
	must(s.t, s.try())
	if l := s.lines[0]; l.whole.sending != nil {
		l.wholeEnded(<-l.whole.result)
	}
}

func (s *stepper) writeAndStep(times int) {
	s.t.Helper()
	for range times {
		s.write()
		s.step()
	}
}

func (s *stepper) pruneNow() {
	s.t.Helper()
	eras, err := listEras(s.t.Context(), s.place, nil)
	must(s.t, err)
	must(s.t, s.prune(s.t.Context(), s.era.Load(), eras))
}

func (s *stepper) files(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(s.dir, pattern))
	must(s.t, err)
	return paths
}

// restores checks the seq that a plan's pieces lead to, by the hash chain.
func (s *stepper) restores(until time.Time, want uint64) *Plan {
	s.t.Helper()
	plan, err := Find(s.t.Context(), s.dir, until)
	must(s.t, err)
	defer plan.Close()
	restored, err := store.Open(s.t.TempDir())
	must(s.t, err)
	defer func() { must(s.t, restored.Close()) }()
	loader := restored.NewLoader()
	for _, piece := range plan.Pieces {
		file, err := piece.Open(s.t.Context())
		must(s.t, err)
		for entry, err := range store.ArchiveEntries(file) {
			must(s.t, err)
			must(s.t, loader.Add(entry))
		}
		must(s.t, file.Close())
	}
	worlds, err := loader.Finish(nil)
	must(s.t, err)
	must(s.t, worlds["w"].Fault)
	if got := restored.Head("w").Seq; got != want {
		s.t.Errorf("the place restores to seq %d, want %d", got, want)
	}
	return plan
}

var latest time.Time

func TestAnIdleServiceIsFreshAndWritesNothing(t *testing.T) {
	s := alone(t)
	s.writeAndStep(2)
	before, began := s.files("*/*/*"), time.Now()
	s.step()
	if !slices.Equal(before, s.files("*/*/*")) || s.lines[0].completeAt.Load().Before(began) {
		t.Errorf("an idle period leaves %q, as of %v", s.files("*/*/*"), s.lines[0].completeAt.Load())
	}
}

func TestTheNextPieceCoversOneThatFailed(t *testing.T) {
	s := alone(t)
	s.writeAndStep(2)
	fresh := s.lines[0].completeAt.Load()
	for _, arrives := range []bool{true, false, true} {
		s.place.around = func(_ context.Context, _ string, put func() error) error {
			if arrives {
				must(t, put())
			}
			return errors.New("no answer")
		}
		s.write()
		wantError(t, s.try(), "no answer")
	}
	if s.lines[0].completeAt.Load() != fresh {
		t.Error("a failure has made the backup look younger")
	}
	s.place.around = nil
	s.writeAndStep(1)
	s.restores(latest, 6)
}

func TestASlowWholeBackupHoldsUpNoPieceAndNoTrim(t *testing.T) {
	s := alone(t)
	s.writeAndStep(1)
	stuck := make(chan struct{})
	s.place.around = func(ctx context.Context, name string, put func() error) error {
		if !strings.HasSuffix(name, ".whole") {
			return put()
		}
		close(stuck)
		<-ctx.Done()
		return ctx.Err()
	}
	s.pass(25 * time.Hour)
	must(t, s.try())
	<-stuck
	s.write()
	head, run := s.store.Head("w"), s.store.NewRun("w")
	must(t, run.SetBase(&stored.Base{Seq: head.Seq, Chain: head.Chain}))
	must(t, s.store.Commit([]*store.Run{run}))
	must(t, s.try())
	done, err := s.store.Reclaim(t.Context())
	if err != nil || !done && hasRoom(s.service.Data, 1<<20) {
		t.Errorf("freeing gives %v, %v", done, err)
	}
	s.restores(latest, 2)
}

func TestBackupsGoOnWithoutRoomForASpool(t *testing.T) {
	s := alone(t)
	s.service.Data = filepath.Join(s.service.Data, "absent")
	s.writeAndStep(3)
	s.restores(latest, 3)
}

func TestAMissingPieceIsNamedAndMadeUpFor(t *testing.T) {
	s := alone(t)
	s.writeAndStep(2)
	beforeGap := s.now()
	s.writeAndStep(2)
	must(t, os.Remove(s.files("*/*/*.piece")[1]))
	_, err := Find(t.Context(), s.dir, latest)
	wantError(t, err, "a piece is missing")
	wantError(t, err, "--until "+stamp(beforeGap))
	s.restores(beforeGap, 2)

	s.pass(10 * 24 * time.Hour)
	before := s.files("*/*/*")
	s.pruneNow()
	if !slices.Equal(before, s.files("*/*/*")) || !s.lines[0].isBroken.Load() {
		t.Errorf("pruning a broken line leaves %q", s.files("*/*/*"))
	}
	s.step()
	s.restores(latest, 4)

	for _, whole := range s.files("*/*/*.whole") {
		must(t, os.Remove(whole))
	}
	_, err = Find(t.Context(), s.dir, latest)
	wantError(t, err, "not the whole backup")
}

func TestAReplacedWorldBeginsAChain(t *testing.T) {
	s := alone(t)
	s.writeAndStep(3)
	s.pass(time.Hour)
	before := s.now()
	s.pass(time.Hour)
	run := s.store.NewReplacement("w")
	must(t, run.Append(&stored.Record{Seq: 1, Events: []*events.Event{{Level: "Other"}}}))
	must(t, s.store.Commit([]*store.Run{run}))
	s.step()
	s.restores(latest, 1)
	s.writeAndStep(1)
	s.restores(latest, 2)
	s.restores(before, 3)
}

func TestAnEmptiedPlaceIsFilledAgain(t *testing.T) {
	s := alone(t)
	s.writeAndStep(2)
	must(t, os.RemoveAll(s.dir))
	_, err := Find(t.Context(), s.dir, latest)
	wantError(t, err, "holds no backup")
	must(t, s.keepMarker(t.Context(), s.era.Load()))
	s.step()
	s.restores(latest, 2)
}

func TestAStartMendsAPlaceThatHasOnlyLaterPieces(t *testing.T) {
	s := alone(t)
	s.writeAndStep(3)
	for _, pattern := range []string{"*/" + markerName, "*/*/*.whole"} {
		paths, err := filepath.Glob(filepath.Join(s.dir, pattern))
		must(t, err)
		must(t, os.Remove(paths[0]))
	}
	s.Follower = newFollower(s.place, s.options, s.service, s.log)
	s.stopping = t.Context()
	s.step()
	s.restores(latest, 3)
}

func TestPruningKeepsEveryMomentOfItsAge(t *testing.T) {
	s := alone(t)
	var times []time.Time
	for range 6 {
		s.writeAndStep(2)
		times = append(times, s.now())
		s.pass(24 * time.Hour)
		s.pruneNow()
	}
	if wholes := s.files("*/*/*.whole"); len(wholes) != 3 {
		t.Errorf("six days leave %q", wholes)
	}
	s.restores(times[3], 8+1) // A plan reads on a little, and the restore leaves that out.
	s.pass(100 * 24 * time.Hour)
	s.pruneNow()
	s.restores(latest, 12)
}

func TestNodesShareAPlace(t *testing.T) {
	dir, clock := t.TempDir(), newClock()
	a := newStepper(t, dir, clock, Service{ID: "cluster", Node: "a", Partitions: 1})
	b := newStepper(t, dir, clock, Service{ID: "cluster", Node: "b", Partitions: 1})
	a.writeAndStep(4)
	b.writeAndStep(3)
	a.restores(latest, 4) // Node b wrote later, but is behind.

	must(t, os.Remove(a.files("*/p000-a-*/*.piece")[0]))
	_, err := Find(t.Context(), dir, latest)
	wantError(t, err, "a piece is missing")
	b.writeAndStep(1)
	if plan := a.restores(latest, 4); len(plan.Warnings) != 1 {
		t.Errorf("with one line broken, the warnings are %q", plan.Warnings)
	}

	// While node a lives, however idle, its line stays. Once it has gone for longer than Keep, that goes too.
	for day := range 10 {
		b.pass(24 * time.Hour)
		if day < 5 {
			a.step()
		}
		b.writeAndStep(1)
		b.pruneNow()
		if kept := len(a.files("*/p000-a-*/*")) > 0; kept != (day < 8) && day != 7 {
			t.Errorf("on day %d, node a has files: %v", day, kept)
		}
	}
	b.restores(latest, 14)
}

func TestARestoredCopyBeginsAnEra(t *testing.T) {
	first := alone(t)
	first.writeAndStep(3)
	during := first.now()
	theirs := first.files("*/*/*")
	second := newStepper(t, first.dir, first.clock, Service{ID: "two"})
	wantError(t, second.try(), "holds another service's backups")
	if len(first.files("*")) != 1 {
		t.Errorf("a stranger has left %q", first.files("*"))
	}

	must(t, second.store.SetBackupNote(first.restores(latest, 3).Note))
	second.writeAndStep(2)
	second.restores(latest, 2)
	second.restores(during, 3)
	if !slices.Equal(theirs, first.files("000001-*/*/*")) {
		t.Errorf("the first era now has %q", first.files("000001-*/*/*"))
	}

	first.writeAndStep(1)
	if plan := second.restores(latest, 2); len(plan.Warnings) != 1 {
		t.Errorf("with two services at work, the warnings are %q", plan.Warnings)
	}
	first.dir = first.files("000001-*")[0]
	first.restores(latest, 4)

	second.pass(71 * time.Hour)
	second.pruneNow()
	first.restores(latest, 4)
	second.pass(2 * time.Hour)
	second.pruneNow()
	if eras := second.files("*"); len(eras) != 1 {
		t.Errorf("after Keep there are the eras %q", eras)
	}
	second.restores(latest, 2)
}

func TestABucketsFaultsAreNamed(t *testing.T) {
	var status atomic.Int32
	var code atomic.Pointer[string]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(int(status.Load()))
		fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", *code.Load())
	}))
	defer server.Close()
	s3test.Point(t, server.URL)
	p, err := openPlace("s3://backups/coppice")
	must(t, err)
	defer p.close()
	put := func() error {
		return p.put(t.Context(), "a/b", body{Reader: bytes.NewReader([]byte("x")), bytes: 1, isExact: true})
	}
	for _, fault := range []struct {
		status     int32
		code, says string
	}{
		{507, "XMinioStorageFull", "is full"},
		{403, "QuotaExceeded", "is full"},
		{403, "SignatureDoesNotMatch", "check AWS_ACCESS_KEY_ID"},
		{404, "NoSuchBucket", "there is no bucket backups"},
	} {
		status.Store(fault.status)
		code.Store(&fault.code)
		wantError(t, put(), fault.says)
	}
	server.Close()
	wantError(t, put(), "cannot reach s3://backups/coppice at 127.0.0.1")

	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("AWS_SECRET_KEY", "")
	_, err = openPlace("s3://backups")
	wantError(t, err, "there are no credentials")
	must(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"),
		[]byte("[studio]\naws_access_key_id = key\naws_secret_access_key = secret\n"), 0o600))
	t.Setenv("AWS_PROFILE", "studio")
	_, err = openPlace("s3://backups")
	must(t, err)
	_, err = openPlace("s3://127.0.0.1:9000/backups")
	wantError(t, err, "write s3://BUCKET/PREFIX")
}

func TestWrongOptionsAreRefused(t *testing.T) {
	for says, options := range map[string]Options{
		"need --backup-to":      {Every: time.Second},
		"give 10ms or more":     {Place: "backups", Every: time.Microsecond},
		"give at least the 10s": {Place: "backups", WholeEvery: time.Second},
		"is in the data folder": {Place: "data/backups"},
	} {
		wantError(t, options.Check("data"), says)
	}
	must(t, Options{Place: "data-backups"}.Check("data"))
	_, err := Find(t.Context(), filepath.Join(t.TempDir(), "unmounted", "backups"), latest)
	wantError(t, err, "on a mounted disk")
}
