package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"
)

// planted builds ingest with one piece of a source file replaced. The tree stays as it is.
func planted(t *testing.T, source, right, wrong string) string {
	dir := t.TempDir()
	source, err := filepath.Abs(filepath.Join("../..", source))
	text, readErr := os.ReadFile(source)
	if err := errors.Join(err, readErr); err != nil || bytes.Count(text, []byte(right)) != 1 {
		t.Fatalf("%s should have %q once: %v", source, right, err)
	}
	changed, overlayPath, program := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "ingest")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{source: changed}})
	if err := errors.Join(err, os.WriteFile(changed, bytes.Replace(text, []byte(right), []byte(wrong), 1), 0o600), os.WriteFile(overlayPath, overlay, 0o600)); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-overlay", overlayPath, "-o", program, "../../../cmd/ingest").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func TestTheFaultSuiteCatchesPlantedBugs(t *testing.T) {
	for _, bug := range []struct {
		name, source, right, wrong, caught string
		run                                func(t *testing.T, program string) error
	}{
		{
			"a receipt before the sync", "server/sequencer/group_commit.go", "return <-done", "return nil", "is lost|after a lost one",
			func(t *testing.T, program string) error { return sweepDisk(t, program, 0) },
		},
		{
			"trust in a sync after one that failed", "storage/store/store.go", "rewriteHeaders(db)", "error(nil)", "is lost|is damaged",
			func(t *testing.T, program string) error { return sweepDisk(t, program, unix.EIO) },
		},
		{
			"no deduplication", "server/sequencer/apply.go", "first != nil", "false", "doubled",
			func(t *testing.T, program string) error { return survive(t, program, 3) },
		},
	} {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			if err := bug.run(t, planted(t, bug.source, bug.right, bug.wrong)); err == nil || !regexp.MustCompile(bug.caught).MatchString(err.Error()) {
				t.Errorf("the suite says %v", err)
			} else {
				t.Log(err)
			}
		})
	}
}
