//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// fellIn gives a world a forest, and returns a function that fells so many more of its stems.
func fellIn(t *testing.T, d *daemon, world string, stems int) func(int) {
	c := servicetest.Connect(t, d.nats)
	design, keys := servicetest.Forest(1, 2, stems)
	servicetest.Push(t, c, world, design)
	return func(count int) {
		batch := &events.Batch{Shard: "s", Events: servicetest.FellAll(keys[:count])}
		if _, err := c.Write(t.Context(), world, batch); err != nil {
			t.Fatal(err)
		}
		keys = keys[count:]
	}
}

func TestTheStepsToRestoreOneRealm(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIngest(t, t.TempDir(), nil)
	fell := fellIn(t, d, "valley", 10)
	fell(1)
	d.coppice(t, nil, "backup", filepath.Join(dir, "nightly.backup"))
	fell(2)

	script, outputs := section(t, "docs/operations.md", "Restore one realm")
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Stderr = t.Output()
	cmd.Env = []string{"PATH=" + binaries + ":" + os.Getenv("PATH"), "COPPICE_NATS=" + d.nats, "COPPICE_OPERATOR=ann"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range append(outputs, "restored valley to seq 2", "restored valley to seq 4") {
		if !strings.Contains(string(out), want) {
			t.Errorf("the steps should print %q:\n%s", want, out)
		}
	}
}

// Each round kills the service at a later one of a restore's writes to the data file.
func TestAKillLeavesAWorldRestoredOrAsItWas(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	file := filepath.Join(t.TempDir(), "all.backup")
	d := startIngest(t, data, nil)
	fell := fellIn(t, d, "valley", 3000)
	fell(900)
	d.coppice(t, nil, "backup", file)
	c := servicetest.Connect(t, d.nats)
	restore := []string{"restore", file, "--world", "valley", "--apply", "--again", "--operator", "ann"}
	for writes := 1; writes <= 3; writes++ {
		fell(100)
		before := servicetest.Log(t, c, "valley", 0)
		cmd := program(t, "coppice", append(restore, "--nats", d.nats)...)
		awaitWrites(t, filepath.Join(data, store.FileName), writes, cmd)
		d.kill()
		_ = cmd.Process.Kill() // It may have ended already.

		d = startIngest(t, data, d)
		after := servicetest.Log(t, c, "valley", 0)
		isAsItWas := len(after) == len(before)
		isRestored := len(after) == 902 && after[901].GetWorldRestored() != nil
		if !isAsItWas && !isRestored {
			t.Fatalf("killed at write %d, the world went from %d events to %d", writes, len(before), len(after))
		}
		t.Logf("killed at write %d; restored: %t", writes, isRestored)
	}
	d.coppice(t, nil, restore...)
	d.kill()
	if out := d.coppice(t, nil, "verify", "--data", data); !strings.Contains(string(out), "902 events") {
		t.Errorf("verify says %s", out)
	}
}

// awaitWrites starts a command, and returns once a file has been seen to change so many times, or the command ends.
func awaitWrites(t *testing.T, path string, writes int, cmd *exec.Cmd) {
	changedAt := func() int64 {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return info.ModTime().UnixNano()
	}
	last := changedAt()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	servicetest.Eventually(t, fmt.Sprint("the file has changed ", writes, " times"), func() bool {
		if now := changedAt(); now != last {
			last = now
			writes--
		}
		return writes == 0 || len(ended) > 0
	})
}
