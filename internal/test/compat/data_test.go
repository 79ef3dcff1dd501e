package compat

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Each folder testdata/format-N holds a data file, a backup and a world file that a release wrote, and all that it answered of them.

// reworded has the advice for people that differs from the first release's. All else must be the same, byte for byte.
var reworded = strings.NewReplacer(
	"undo the update that moved them", "if the ground has moved, raise height_tolerance; otherwise undo the update that moved them",
)

func TestEveryFormatOpensWhole(t *testing.T) {
	if dir := fmt.Sprint("testdata/format-", store.Version); *record {
		if _, err := os.Stat(dir); err != nil { // One that a release has written is never written again.
			recordFormat(t, dir)
		}
	}
	for version := 1; version <= store.Version; version++ {
		dir := fmt.Sprint("testdata/format-", version)
		opened, restored, backup := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "backup")
		must(t, os.WriteFile(filepath.Join(opened, store.FileName), unzipped(t, dir, "coppice.db"), 0o600))
		must(t, os.WriteFile(backup, unzipped(t, dir, "backup"), 0o600))
		_, errVerify := repair.Verify(t.Context(), opened, false, nil)
		_, errRestore := repair.Restore(t.Context(), restored, repair.Restoring{Files: []string{backup}, Unmarked: true})
		must(t, errors.Join(errVerify, errRestore))
		for _, data := range []string{opened, restored} {
			s := servicetest.Start(t, ingest.Options{Data: data})
			got := strings.Split(string(answers(t, s.Client)), "\n")
			answered := string(unzipped(t, dir, "answers"))
			if version == 1 {
				answered = reworded.Replace(answered)
			}
			want := strings.Split(answered, "\n")
			for i := range max(len(got), len(want)) {
				if i >= min(len(got), len(want)) || got[i] != want[i] {
					t.Fatalf("format %d, answer %d:\n got %s\nwant %s", version, i, got[min(i, len(got)-1)], want[min(i, len(want)-1)])
				}
			}
		}
	}
}

// The file then has blocks of its own format and of today's, in one world's log.
func TestEveryFormatGoesOnAndTakesItsWorldFile(t *testing.T) {
	for version := 1; version <= store.Version; version++ {
		dir, data := fmt.Sprint("testdata/format-", version), t.TempDir()
		must(t, os.WriteFile(filepath.Join(data, store.FileName), unzipped(t, dir, "coppice.db"), 0o600))
		s := servicetest.Start(t, ingest.Options{Data: data})
		_, err := s.Client.Import(t.Context(), "copy", bytes.NewReader(unzipped(t, dir, "farm.world")))
		must(t, err)
		want := servicetest.Log(t, s.Client, "farm", 0)
		write(t, s.Client, "farm", `{"level": "Valley", "instance_changed":
			{"actor": "Foliage", "component": "Firs", "at": [300.2, 0, 0], "custom": [1]}}`)
		s.Stop()
		_, err = repair.Verify(t.Context(), data, false, nil)
		must(t, err)

		s = servicetest.Start(t, ingest.Options{Data: data})
		same := func(a, b *events.Event) bool { return proto.Equal(a, b) }
		if got := servicetest.Log(t, s.Client, "copy", 0); !slices.EqualFunc(got, want, same) {
			t.Errorf("format %d: the world file's %d events differ from the data file's %d", version, len(got), len(want))
		}
		if got := servicetest.Log(t, s.Client, "farm", 0); len(got) <= len(want) || !slices.EqualFunc(got[:len(want)], want, same) {
			t.Errorf("format %d: %d events don't go on from the %d before", version, len(got), len(want))
		}
	}
}

func unzipped(t *testing.T, dir, name string) []byte {
	file, err := os.ReadFile(filepath.Join(dir, name+".gz"))
	must(t, err)
	in, err := gzip.NewReader(bytes.NewReader(file))
	must(t, err)
	data, err := io.ReadAll(in)
	must(t, err)
	return data
}

func repeated(t *testing.T) *events.Batch {
	return &events.Batch{Id: "7ZZZZZZZZZ0000000000000001", Shard: "late", Events: []*events.Event{servicetest.Event(t, `{"autosave_enabled": {"enabled": true}}`)}}
}

// answers lists every world's log, its state at each seq and in each slot, and the receipt of a batch that is sent again.
func answers(t *testing.T, c *client.Client) (text []byte) {
	add := func(m codec.Message, err error) {
		must(t, err)
		line, err := codec.JSON.Marshal(m)
		must(t, err)
		text = append(append(text, line...), '\n')
	}
	list, err := c.Worlds(t.Context(), new(events.WorldsRequest))
	add(list, err)
	for _, w := range list.Worlds {
		for _, event := range servicetest.Log(t, c, w.World, 0) {
			add(event, nil)
			add(c.State(t.Context(), w.World, &events.StateRequest{AtSeq: &event.Seq}))
		}
		slots, err := c.Slots(t.Context(), w.World)
		add(slots, err)
		for _, slot := range slots.Slots {
			add(c.State(t.Context(), w.World, &events.StateRequest{Slot: slot.Slot}))
		}
	}
	add(c.Write(t.Context(), "farm", repeated(t)))
	return text
}

func recordFormat(t *testing.T, dir string) {
	s := servicetest.Start(t, ingest.Options{Tuning: sequencer.Tuning{MinTail: 7, TailFactor: 1e-9}})
	script, err := os.ReadFile("testdata/play.jsonl")
	must(t, err)
	call := func(world, verb string, request, reply codec.Message) {
		must(t, s.Client.Call(t.Context(), world, verb, request, reply))
	}
	send := func(world, text string) {
		receipt, err := s.Client.Write(t.Context(), world, &events.Batch{Shard: "eu-1", Events: []*events.Event{servicetest.Event(t, "%s", text)}})
		if err != nil || len(receipt.Issues) > 0 && !receipt.Issues[0].GetApplied() {
			t.Fatal(text, receipt, err)
		}
		servicetest.AwaitDecided(t, s.Client, world)
	}
	for i, line := range slices.Collect(bytes.Lines(script)) {
		for _, world := range []string{"farm", "trimmed", "deleted"} {
			send(world, string(line))
		}
		if i == 20 {
			call("trimmed", "trim", &events.TrimRequest{Before: timestamppb.Now(), Apply: true}, new(events.Trim))
		}
	}
	call("deleted", "delete", &events.DeleteRequest{Apply: true}, new(events.Deletion))
	send("fork", `{"world_forked": {"world": "farm"}}`)
	request, preview := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{"vandal"}}}}, new(events.Rollback)
	call("farm", "rollback", request, preview)
	request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, client.NewID(), "desk", "ticket"
	call("farm", "rollback", request, new(events.Rollback))
	call("farm", "append", repeated(t), new(events.Receipt))

	var backup bytes.Buffer
	_, err = s.Client.Backup(t.Context(), bus.NoWorld, new(events.BackupRequest), &backup)
	must(t, err)
	var export bytes.Buffer
	_, err = s.Client.Backup(t.Context(), "farm", new(events.BackupRequest), &export)
	answered := answers(t, s.Client)
	s.Stop()
	file, readErr := os.ReadFile(filepath.Join(s.Options.Data, store.FileName))
	must(t, errors.Join(err, readErr, os.MkdirAll(dir, 0o777)))
	files := map[string][]byte{"coppice.db": file, "backup": backup.Bytes(), "farm.world": export.Bytes(), "answers": answered}
	for name, data := range files {
		var zipped bytes.Buffer
		out := gzip.NewWriter(&zipped)
		_, err := out.Write(data)
		must(t, errors.Join(err, out.Close(), os.WriteFile(filepath.Join(dir, name+".gz"), zipped.Bytes(), 0o666)))
	}
}
