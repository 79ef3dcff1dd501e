package restores

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

func TestCursorsAndTheFeedLoseNoRow(t *testing.T) {
	eachWay(t, func(t *testing.T, restore func(*rig, string)) {
		r := start(t, ingest.Options{Feed: feed.Options{On: true}})
		var c consumer
		cursor := r.path("cursor")
		follow := func(says string, wantRows int) {
			t.Helper()
			same(t, "the count of exported rows", wantRows, r.export(valley, &c, cursor, says))
			r.readFeed(valley)
		}
		r.fell(valley, 9)
		early := r.backup()
		r.fell(valley, 20)
		late := r.backup()
		follow("", 30)

		restore(r, early) // The new log is shorter than the cursor's.
		r.fell(valley, 3)
		follow("rows from seq 11 to 30 in earlier exports are void", 4)
		follow("", 0)

		restore(r, early) // The same backup again, and now it is longer.
		r.fell(valley, 40)
		follow("rows from seq 11 to 14", 41)

		restore(r, late) // What the first restore lost comes back, in an epoch that has been passed.
		r.fell(valley, 2)
		follow("rows from seq 11 to 51", 23)
		r.fell(valley, 2)
		follow("", 2)
	})
}

func TestACursorOfTheFirstReleaseAndAFilter(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{})
	r.fell(valley, 9)
	file := r.backup()
	r.fell(valley, 5)
	cursor := r.path("cursor")
	must(t, os.WriteFile(cursor, []byte(`{"format": 1, "worlds": {"valley": 15}}`), 0o600))
	r.restoreValley(file)
	r.fell(valley, 20)

	args := []string{"export", "--world", valley, "--type", "instance_removed", "--out", "-"}
	output := r.run(0, "exported 21 rows", append(args, "--cursor", cursor)...)
	if !strings.Contains(output, `"world_restored"`) {
		t.Errorf("the filter has hidden the mark:\n%s", output)
	}
	// A seq that is typed is one of today's log.
	r.run(0, "exported 16 rows", append(args, "--after", "15")...)
}

func TestAWorldThatWasInNoBackupBeginsAnewDownstream(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{Feed: feed.Options{On: true}})
	file := r.backup()
	var c consumer
	cursor := r.path("cursor")
	servicetest.Push(t, r.Client, "young", r.design)
	r.fell("young", 5)
	r.export("young", &c, cursor, "")

	r.restoreAll(file)
	servicetest.Push(t, r.Client, "young", r.design)
	r.fell("young", 9)
	r.export("young", &c, cursor, "rows from seq 1 to 6")
	r.fell("young", 1)
	same(t, "the count of exported rows", 1, r.export("young", &c, cursor, ""))
}

func TestALogThatIsFollowedGoesOnFromTheMark(t *testing.T) {
	eachWay(t, func(t *testing.T, restore func(*rig, string)) {
		r := start(t, ingest.Options{})
		r.fell(valley, 4)
		file := r.backup()
		r.fell(valley, 5)
		ctx, stop := context.WithCancel(t.Context())
		var following sync.WaitGroup
		defer following.Wait()
		defer stop()
		output := new(transcript)
		url := r.URL()
		following.Go(func() { command(ctx, url, output, "log", "--world", valley, "--follow") })
		hasFellings := func(n int) func() bool {
			return func() bool { return strings.Count(output.String(), "instance_removed") >= n }
		}
		servicetest.Eventually(t, "the log is printed", hasFellings(9))

		restore(r, file)
		r.fell(valley, 12)
		servicetest.Eventually(t, "the new events are printed", hasFellings(21))
		for _, want := range []string{"events from seq 6 to 10 are lost", "world_restored"} {
			if !strings.Contains(output.String(), want) {
				t.Errorf("the log lacks %q:\n%s", want, output)
			}
		}
	})
}

func TestAReaderGoesBackToWhereARestoreIsTakenBack(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{})
	r.fell(valley, 4)
	early := r.backup()
	r.fell(valley, 7)
	late := r.backup()
	r.restoreValley(early)
	r.fell(valley, 10)
	heard, err := r.Client.Read(t.Context(), valley, &events.ReadRequest{After: 5})
	must(t, err)
	cursor := r.path("cursor")
	export := []string{"export", "--world", valley, "--type", "design_set", "--cursor", cursor, "--out", "-"}
	r.run(0, "exported 1 row", export...)

	r.restoreValley(late)
	r.Stop()
	r.Resume()
	page, err := r.Client.Read(t.Context(), valley, &events.ReadRequest{After: heard.Through, Epoch: heard.Epoch})
	must(t, err)
	same(t, "where the watch is told to go on", 6, page.Restored.GetSeq())
	same(t, "what it gets", r.log(valley)[5:], page.Events)

	// The filter picks nothing of what has come back, and the rows from seq 6 on are void all the same.
	row := new(events.Row)
	for line := range strings.Lines(r.run(0, "exported 1 row", export...)) {
		if strings.HasPrefix(line, "{") {
			must(t, codec.JSON.Unmarshal([]byte(line), row))
		}
	}
	if row.Type != "world_restored" || row.Seq != 6 || row.Epoch <= heard.Epoch {
		t.Errorf("a filtered cursor gets %v", row)
	}
}

// watchOverHTTP returns a watch's lines, up to the one with the id of a seq.
func (r *rig) watchOverHTTP(lastID string, until uint64) (lines []string) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.HTTPURL()+"/v1/worlds/valley/watch", nil)
	must(r.t, err)
	request.Header.Set("Last-Event-ID", lastID)
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close() //nolint:errcheck // It was only read.
	for scanner := bufio.NewScanner(response.Body); scanner.Scan(); {
		lines = append(lines, scanner.Text())
		if strings.HasPrefix(scanner.Text(), fmt.Sprintf("id: %d@", until)) {
			return lines
		}
	}
	r.t.Fatalf("the watch ends early: %q", lines)
	return nil
}

func TestAnHTTPWatchAndAMirrorNoticeALongerLog(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{HTTP: "127.0.0.1:0"})
	r.fell(valley, 4)
	file := r.backup()
	r.fell(valley, 5)
	copied := mirror.New(t.Context(), r.Client)
	mirrored, err := copied.Current(t.Context(), valley, nil)
	must(t, err)

	lastID := "10"
	for _, last := range []uint64{20, 30} {
		r.restoreValley(file)
		r.fell(valley, int(last)-6)
		lines := r.watchOverHTTP(lastID, last)
		text := strings.Join(lines, "\n")
		// The last event's id comes before its data.
		if !strings.Contains(text, `"restored"`) || strings.Count(text, "instance_removed") != int(last)-7 {
			t.Fatalf("after %s, the watch has:\n%s", lastID, text)
		}
		lastID = strings.TrimPrefix(lines[len(lines)-1], "id: ")

		mirrored, err = copied.Current(t.Context(), valley, mirrored)
		must(t, err)
		now := r.valleyState(new(events.StateRequest))
		same(t, "the mirror", []uint64{now.Epoch, last - 2}, []uint64{mirrored.Epoch, uint64(mirrored.Counts.Entries)})
	}
}

func TestShardsAreFencedAndLoadAgain(t *testing.T) {
	eachWay(t, func(t *testing.T, restore func(*rig, string)) {
		ctx := t.Context()
		r := start(t, ingest.Options{})
		r.fell(valley, 4)
		file := r.backup()

		// The restore loses this shard's start.
		game, err := shard.Open(ctx, shard.Options{Conn: r.Client.Conn, World: valley, Shard: "eu-1"})
		must(t, err)
		defer game.Close(ctx) //nolint:errcheck // Nothing is left to send.
		must(t, game.Start(ctx, new(events.ShardStarted)))
		loaded, err := game.Load(ctx, servicetest.Level)
		must(t, err)
		for update, err := range game.Stream(ctx) {
			must(t, err)
			if update.Event.GetWorldRestored() != nil {
				break
			}
			if update.State != nil {
				restore(r, file)
				r.fell(valley, 20)
			}
		}
		for _, err := range game.Watch(ctx, loaded) {
			if !errors.Is(err, shard.ErrReload) {
				t.Fatalf("a watch from before the restore gets %v", err)
			}
		}
		stale := &events.Batch{Shard: "eu-2", Epoch: &loaded.Epoch, Events: servicetest.FellAll(r.keys[:1])}
		if _, err := r.Client.Write(ctx, valley, stale); !client.HasCode(err, events.StaleEpoch) {
			t.Errorf("play from before the restore gets %v", err)
		}
		again, err := game.Load(ctx, servicetest.Level)
		must(t, err)
		if again.Epoch <= loaded.Epoch {
			t.Errorf("the epoch went from %d to %d", loaded.Epoch, again.Epoch)
		}
	})
}

// The first release's shard client names no epoch, and loads again if the answer has another.
func TestAWatchOfTheFirstReleaseIsToldToLoadAgain(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{})
	file := r.backup()
	r.fell(valley, 9)
	r.restoreValley(file)
	for _, length := range []string{"shorter", "longer"} {
		watch := &events.ReadRequest{After: 10, Levels: []string{servicetest.Level}, Wait: 0.01}
		page, err := r.Client.Read(t.Context(), valley, watch)
		if err != nil || page.Epoch == 1 {
			t.Errorf("of a %s log, the watch gets %v, %v", length, page, err)
		}
		r.fell(valley, 20)
	}
}
