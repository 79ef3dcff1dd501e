package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// edit replaces a piece of a source file, which is named from the folder internal and must have that piece once.
type edit struct{ source, from, to string }

// buildVariant builds ingest with some edits, and returns its path. The tree stays as it is.
func buildVariant(t testing.TB, edits ...edit) string {
	return linkVariant(t, overlayOf(t, edits...), "")
}

// overlayOf returns the path of a file that has the go command make some edits.
func overlayOf(t testing.TB, edits ...edit) string {
	dir, err := os.MkdirTemp(binaries, "variant") //nolint:usetesting // Later tests share the build.
	must(t, err)
	// copies has the changed file for each source.
	copies := map[string]string{}
	for _, e := range edits {
		source, err := filepath.Abs(filepath.Join("../..", e.source))
		must(t, err)
		latest, isEdited := copies[source]
		if !isEdited {
			latest = source
			copies[source] = filepath.Join(dir, strings.ReplaceAll(e.source, "/", "-"))
		}
		text, err := os.ReadFile(latest)
		must(t, err)
		if strings.Count(string(text), e.from) != 1 {
			t.Fatalf("%s should have %q once", source, e.from)
		}
		must(t, os.WriteFile(copies[source], []byte(strings.Replace(string(text), e.from, e.to, 1)), 0o600))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{copies})
	must(t, err)
	overlayPath := filepath.Join(dir, "overlay.json")
	must(t, os.WriteFile(overlayPath, overlay, 0o600))
	return overlayPath
}

// linkVariant builds ingest under an overlay, with further flags for the linker. One overlay is compiled once.
func linkVariant(t testing.TB, overlay, flags string) string {
	dir, err := os.MkdirTemp(binaries, "variant") //nolint:usetesting // Later tests share the build.
	must(t, err)
	program := filepath.Join(dir, "ingest")
	build := exec.CommandContext(t.Context(),
		"go", "build", "-ldflags=-s -w "+flags, "-overlay", overlay, "-o", program, "../../../cmd/ingest")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
