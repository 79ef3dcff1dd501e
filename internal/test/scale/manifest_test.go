package scale

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func coppice(t *testing.T, s *servicetest.Service, args ...string) string {
	t.Helper()
	var results, remarks bytes.Buffer
	variables := map[string]string{"COPPICE_NATS": s.URL()}
	process := cli.Process{Stdout: &results, Stderr: &remarks, Getenv: func(name string) string { return variables[name] }}
	if status := process.Run(t.Context(), args); status != 0 {
		t.Fatalf("coppice %v ends with %d:\n%s", args, status, &remarks)
	}
	return results.String()
}

func TestAPagedManifestGoesWithItsWorld(t *testing.T) {
	long.Test(t)
	s := servicetest.Start(t, ingest.Options{})
	rock, err := s.Client.StageDesign(t.Context(), "w", &events.Design{Actors: []*events.Actor{{Name: "Rock"}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	flat := &events.Manifest{Levels: map[string]string{}}
	for n := range 1200 {
		flat.Levels[fmt.Sprint("Cell", n)] = rock
	}
	hash, err := s.Client.StageManifest(t.Context(), "w", flat)
	if err != nil {
		t.Fatal(err)
	}
	s.Write("w", servicetest.Event(t, `{"design_set": {"manifest": %q}}`, hash))
	s.Write("w", servicetest.Event(t, `{"level": "Cave", "design_set": {"design": {"actors": [{"name": "Bat"}]}}}`))
	dir := t.TempDir()
	whole, later, exported := filepath.Join(dir, "whole"), filepath.Join(dir, "later"), filepath.Join(dir, "w.world")
	coppice(t, s, "backup", whole)
	// This one's manifest shares all but a page with what the whole backup has.
	s.Write("w", servicetest.Event(t, `{"level": "Zoo", "design_set": {"design": {"actors": [{"name": "Yak"}]}}}`))
	coppice(t, s, "backup", later, "--since", whole)
	coppice(t, s, "world", "export", exported, "--world", "w")

	data := filepath.Join(dir, "restored")
	coppice(t, s, "restore", whole, later, "--data", data)
	restored := servicetest.Start(t, ingest.Options{Data: data})
	imported := servicetest.Start(t, ingest.Options{})
	coppice(t, imported, "world", "import", exported, "--world", "w")

	for name, s := range map[string]*servicetest.Service{"first": s, "restored": restored, "imported": imported} {
		for level, actor := range map[string]string{"Cave": "Bat", "Cell600": "Rock", "Zoo": "Yak"} {
			if pulled := coppice(t, s, "design", "pull", "--world", "w", "--level", level); !strings.Contains(pulled, actor) {
				t.Errorf("the %s service's %s is %s", name, level, pulled)
			}
		}
		mirrored, err := mirror.New(t.Context(), s.Client).Current(t.Context(), "w", nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(mirrored.Manifest.Levels()); got != 1202 {
			t.Errorf("a mirror of the %s service has %d levels", name, got)
		}
	}
}
