//go:build unix

package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coppice/coppice/internal/test/long"
)

const root = "../../../.."

// programs is the folder of ingest, coppice and the Go driver.
var programs string

func TestMain(m *testing.M) {
	flag.Parse()
	if !testing.Short() {
		var err error
		programs, err = os.MkdirTemp("", "coppice-conformance")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(programs) //nolint:errcheck // It is in the temporary folder.
		build := exec.Command("go", "build", "-o", programs, root+"/cmd/ingest", root+"/cmd/coppice", "../driver")
		if out, err := build.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v\n%s", err, out))
		}
	}
	m.Run()
}

// runWith returns what a run with that command line prints.
func runWith(t *testing.T, args ...string) (printed string, passed bool) {
	t.Helper()
	long.Test(t)
	r := parseRequest(args)
	r.root = root
	r.programs = programs
	var out strings.Builder
	passed, err := r.carryOut(t.Context(), &out)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), passed
}

func TestTheGoClientConforms(t *testing.T) {
	t.Parallel()
	printed, passed := runWith(t, "go")
	if !passed || !strings.HasSuffix(printed, " passed, 0 failed\n") {
		t.Error(printed)
	}
}

// Each fault is a shell script around the Go driver, which it calls "$driver".
func TestAFaultyDriverFails(t *testing.T) {
	t.Parallel()
	faults := []struct {
		name, script, scenario string
		told                   []string
	}{
		{
			"it fells the first pine, whichever it is given",
			`while read -r line; do case $line in remove*) line="${line% *} 0" ;; esac; echo "$line"; done | "$driver"`,
			"tracker_swaps", []string{"tracker_swaps:6: world fell 100", "got  AlreadyRemoved[0]"},
		},
		{
			"its list is never as the state says",
			`"$driver" | while read -r line; do case $line in list*) line="list -" ;; esac; echo "$line"; done`,
			"actors_children", []string{"differs from the state in Forest Foliage Pines", "only the state has: 100"},
		},
		{
			"it hears each event twice",
			`"$driver" | while read -r line; do case $line in event*) echo "$line" ;; esac; echo "$line"; done`,
			"regrowth$", []string{"once and in order"},
		},
		{
			"its sanitizer reports",
			`echo "WARNING: ThreadSanitizer: data race" >&2; exec "$driver"`,
			"tracker_swaps", []string{"a sanitizer has reported", "WARNING: ThreadSanitizer: data race"},
		},
		{
			"it exits badly",
			`"$driver"; echo "12 bytes leaked" >&2; exit 23`,
			"tracker_swaps", []string{"exit status 23", "12 bytes leaked"},
		},
		{
			"it crashes",
			`read -r line; printf 'speaks nats\nok\n'; read -r line; echo "out of range" >&2`,
			"tracker_swaps", []string{"the driver has ended in open", "out of range"},
		},
	}
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "driver.sh")
			script := fmt.Sprintf("driver='%s/driver'\n%s\n", programs, fault.script)
			if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
				t.Fatal(err)
			}
			args := []string{"faulty", "-driver", "sh '" + path + "'", "-scenario", fault.scenario}
			if strings.Contains(fault.name, "never") { // Only the end of its patience stops the runner's waiting.
				args = append(args, "-patience", "6s")
			}
			printed, passed := runWith(t, args...)
			if passed || !strings.HasSuffix(printed, " passed, 1 failed\n") {
				t.Errorf("the run should have one failure:\n%s", printed)
			}
			for _, text := range fault.told {
				if !strings.Contains(printed, text) {
					t.Errorf("the run should say %q:\n%s", text, printed)
				}
			}
		})
	}
}

func TestAScenarioThatCannotApplyIsNoPass(t *testing.T) {
	printed, passed := runWith(t, "go", "-scenario", "axes_unity")
	isExplained := strings.Contains(printed, "converts no axes")
	if passed || !isExplained || !strings.HasSuffix(printed, "\n0 passed, 0 failed\n") {
		t.Error(printed)
	}
}

func TestEachLanguageHasThirtyScenarios(t *testing.T) {
	scripts, err := readScripts(root + "/bus/conformance/scenarios")
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range variants {
		applying := 0
		for _, s := range scripts {
			if s.except[v.language] == "" {
				applying++
			}
		}
		if applying < 30 {
			t.Errorf("only %d scenarios apply to %s", applying, v.language)
		}
	}
}

func TestTheReadmeHasEachVerb(t *testing.T) {
	readme, err := os.ReadFile(root + "/bus/conformance/README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, scenarios, _ := strings.Cut(string(readme), "\n## Scenarios\n")
	scenarios, _, _ = strings.Cut(scenarios, "\n## ")
	check := func(verb string) {
		_, last, _ := strings.Cut(verb, " ")
		if !strings.Contains(scenarios, "`"+verb) && (last == "" || !strings.Contains(scenarios, "`"+last)) {
			t.Errorf("the README doesn't explain %q", verb)
		}
	}
	for verb := range shardVerbs {
		check(verb)
	}
	for verb := range playVerbs() {
		check(verb)
	}
}
