package scenario

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/coppice/coppice/events"
)

// build stages a manifest, and binds it.
func (r *run) build(t *testing.T, d *datadriven.TestData) string {
	levels, renames, _ := strings.Cut(strings.ReplaceAll(d.Input, "\n ", " "), "renames:")
	manifest := &events.Manifest{Levels: map[string]string{}}
	for line := range strings.Lines(levels) {
		level, text, _ := strings.Cut(line, ":")
		design := new(events.Design)
		err := parse(text, design)
		if err == nil {
			manifest.Levels[level], err = r.client.StageDesign(t.Context(), worldName, design, nil)
		}
		if err != nil {
			d.Fatalf(t, "%s: %v", level, err)
		}
	}
	if d.HasArg("regrid") {
		manifest.Renames = []*events.Rename{{Of: events.Renamed_grid, From: argument(t, d, "regrid", "")}}
	}
	hash, err := r.client.StageManifest(t.Context(), worldName, manifest)
	if err != nil {
		t.Fatal(err)
	}
	const format = "design_set: {manifest: %q, merge: %t, renames: %s}"
	return r.send(t, d, fmt.Sprintf(format, hash, !d.HasArg("replace"), cmp.Or(renames, "[]")))
}
