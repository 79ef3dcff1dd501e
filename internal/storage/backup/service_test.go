package backup_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/storage/backup"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/s3test"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// rig has a place, and a forest to fell.
type rig struct {
	*testing.T
	place  string
	design *events.Design
	keys   []*events.InstanceKey
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, place: filepath.Join(t.TempDir(), "backups")}
	r.design, r.keys = servicetest.Forest(1, 2, 200)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) options(data string) ingest.Options {
	return ingest.Options{
		Data: data, HTTP: "127.0.0.1:0", Backup: backup.Options{Place: r.place, Every: 20 * time.Millisecond},
	}
}

func (r *rig) fell(c *client.Client, worlds ...string) {
	r.Helper()
	for _, world := range worlds {
		batch := &events.Batch{Shard: client.NewID(), Events: servicetest.FellAll(r.keys[:2])}
		_, err := c.Write(r.Context(), world, batch)
		r.must(err)
	}
	r.keys = r.keys[2:]
}

var ageLine = regexp.MustCompile(`(?m)^coppice_backup_age_seconds\S* (\S+)$`)

// awaitBackup waits until the metric says that the place has all that is committed now.
func (r *rig) awaitBackup(s *servicetest.Service) {
	r.Helper()
	now := time.Now()
	servicetest.Eventually(r, "the backup has caught up", func() bool {
		passed := time.Since(now)
		response, err := http.Get(s.HTTPURL() + "/metrics")
		r.must(err)
		defer response.Body.Close() //nolint:errcheck // It was only read.
		text, err := io.ReadAll(response.Body)
		r.must(err)
		age, err := strconv.ParseFloat(string(ageLine.FindSubmatch(text)[1]), 64)
		r.must(err)
		return age < passed.Seconds()
	})
}

func (r *rig) restore(until time.Time, partitions int) (dir string) {
	r.Helper()
	plan, err := backup.Find(r.Context(), r.place, until)
	r.must(err)
	defer plan.Close()
	dir = r.TempDir()
	restoring := repair.Restoring{Pieces: plan.Pieces, Note: plan.Note, Until: until}
	if partitions > 0 {
		_, err = repair.Seed(r.Context(), dir, partitions, restoring)
	} else {
		_, err = repair.Restore(r.Context(), dir, restoring)
	}
	r.must(err)
	return dir
}

// levels is what each world that isn't deleted holds.
type levels map[string][]*events.LevelState

func (r *rig) levelsOf(c *client.Client) levels {
	r.Helper()
	list, err := c.Worlds(r.Context(), new(events.WorldsRequest))
	r.must(err)
	all := levels{}
	for _, info := range list.Worlds {
		state, err := c.State(r.Context(), info.World, new(events.StateRequest))
		r.must(err)
		all[info.World] = state.Levels
	}
	return all
}

func (r *rig) restoresTo(until time.Time, want levels) {
	r.Helper()
	s := servicetest.Start(r, ingest.Options{Data: r.restore(until, 0)})
	defer s.Stop()
	if got := r.levelsOf(s.Client); len(want) == 0 || !cmp.Equal(want, got, cmp.Comparer(proto.Equal)) {
		r.Errorf("restored until %v:\n%.1000s\nwant\n%.1000s", until, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (r *rig) count(pattern string) int {
	paths, err := filepath.Glob(filepath.Join(r.place, pattern))
	r.must(err)
	return len(paths)
}

func TestABackupFollowsThroughUpkeepAndRestarts(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	s := servicetest.Start(t, r.options(""))
	r.awaitBackup(s)
	for _, world := range []string{"a", "b"} {
		servicetest.Push(t, s.Client, world, r.design)
	}
	r.fell(s.Client, "a", "b")
	s.Stop()
	s.Resume()
	r.fell(s.Client, "a", "b")
	early, earlyLevels := time.Now(), r.levelsOf(s.Client)

	var exported bytes.Buffer
	_, err := s.Client.Backup(t.Context(), "b", new(events.BackupRequest), &exported)
	r.must(err)
	r.fell(s.Client, "a", "b")
	trim := &events.TrimRequest{Before: timestamppb.Now(), Apply: true}
	r.must(s.Client.Call(t.Context(), "a", "trim", trim, new(events.Trim)))
	r.must(s.Client.Call(t.Context(), "b", "delete", &events.DeleteRequest{Apply: true}, new(events.Deletion)))
	r.awaitBackup(s)
	r.restoresTo(early, earlyLevels)
	_, err = s.Client.Import(t.Context(), "c", &exported)
	r.must(err)
	r.fell(s.Client, "a", "c")
	lateLevels := r.levelsOf(s.Client)
	s.Stop()
	r.restoresTo(time.Time{}, lateLevels)
	if wholes := r.count("*/*/*.whole"); wholes != 1 {
		t.Errorf("a restart has made %d whole backups of one", wholes)
	}

	// The service goes on from an earlier moment. Each history can then be restored, by its time.
	late := time.Now()
	s = servicetest.Start(t, r.options(r.restore(early, 0)))
	r.fell(s.Client, "a", "b")
	lastLevels := r.levelsOf(s.Client)
	r.awaitBackup(s)
	r.restoresTo(time.Time{}, lastLevels)
	r.restoresTo(late, lateLevels)

	_, err = ingest.Start(ingest.Options{Data: t.TempDir(), Listen: "127.0.0.1:0", Backup: s.Options.Backup})
	if err == nil || !strings.Contains(err.Error(), "holds another service's backups") || r.count("*") != 2 {
		t.Errorf("an empty service starts with %v, and leaves %d eras", err, r.count("*"))
	}
}

func TestAnOldCopyOfTheFolderBeginsAnEra(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := servicetest.Start(t, r.options(""))
	servicetest.Push(t, s.Client, "a", r.design)
	r.awaitBackup(s)
	s.Stop()
	copied := t.TempDir()
	r.must(os.CopyFS(copied, os.DirFS(s.Options.Data)))
	s.Resume()
	r.fell(s.Client, "a")
	s.Stop()

	s = servicetest.Start(t, r.options(copied))
	r.fell(s.Client, "a")
	want := r.levelsOf(s.Client)
	s.Stop()
	r.restoresTo(time.Time{}, want)
}

func TestAClusterIsBackedUpPastTheLossOfANode(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	newCluster := func() (node func(name, data string) *servicetest.Service) {
		broker, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0", StoreDir: t.TempDir()})
		r.must(err)
		t.Cleanup(broker.Close)
		return func(name, data string) *servicetest.Service {
			options := r.options(data)
			options.NATS = broker.URL()
			options.Cluster = cluster.Options{On: true, Node: name, Partitions: 2, Replicas: 1}
			return servicetest.Start(t, options)
		}
	}
	worlds := []string{"w0", "w1", "w2", "w3"}
	node := newCluster()
	a, b := node("a", ""), node("b", "")
	for _, world := range worlds {
		servicetest.Push(t, b.Client, world, r.design)
	}
	r.awaitBackup(a)
	a.Stop()
	r.fell(b.Client, worlds...)
	want := r.levelsOf(b.Client)
	r.awaitBackup(b)
	r.restoresTo(time.Time{}, want)
	b.Stop()

	node = newCluster()
	a, b = node("a", r.restore(time.Time{}, 2)), node("b", "")
	r.awaitBackup(b)
	a.Stop()
	r.fell(b.Client, worlds...)
	want = r.levelsOf(b.Client)
	b.Stop()
	r.restoresTo(time.Time{}, want)
	if eras := r.count("*"); eras != 2 {
		t.Errorf("two clusters have made %d eras", eras)
	}
}

func TestWritesGoOnWhileTheBucketHangs(t *testing.T) {
	asked := make(chan struct{}, 1)
	released := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.URL.Query().Has("list-type"):
			fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
		case strings.HasSuffix(request.URL.Path, ".whole"):
			select {
			case asked <- struct{}{}:
			default:
			}
			<-released
			w.WriteHeader(http.StatusInsufficientStorage)
		}
	}))
	defer server.Close()
	s3test.Point(t, server.URL)
	r := newRig(t)
	r.place = "s3://backups"
	s := servicetest.Start(t, r.options(""))
	<-asked
	servicetest.Push(t, s.Client, "a", r.design)
	r.fell(s.Client, "a")
	close(released)
	s.Stop()
}
