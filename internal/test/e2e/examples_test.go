//go:build examples

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func shell(t *testing.T, dir, line string, service *daemon) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", line)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = append(os.Environ(), "COPPICE_NATS="+service.nats, "COPPICE_URL="+service.http, "OUT="+t.TempDir())
	return cmd
}

func TestExamples(t *testing.T) {
	service := startIngest(t, t.TempDir(), nil, "--feed")
	const want = "loaded Forest with 0 trees down\nfelled the pine\nsent it again: a duplicate\nthe pine at 100,200 has regrown\n"
	for dir, line := range map[string]string{
		"go":   "go run .",
		"cpp":  `c++ -std=c++17 -Wall -Wextra -Werror shard.cpp -lnats -o "$OUT/shard"; "$OUT/shard"`,
		"curl": "./shard.sh",
	} {
		for range 2 { // The second run finds the first one's world.
			if out, err := shell(t, filepath.Join("../../../examples", dir), line, service).Output(); err != nil || string(out) != want {
				t.Fatalf("%s: %v\n%s", dir, err, out)
			}
		}
	}

	service.coppice(t, nil, "feed", "refill", "--world", "example-go")
	if out, err := shell(t, ".", `curl -sf "$COPPICE_URL/v1/worlds/example-go/append" -d '{"id": "01KB0000000000000000000001", "shard": "last",
		"events": [{"level": "Forest", "instance_removed": {"actor": "Foliage", "component": "Pines", "at": [300, 50, 0]}}]}'`, service).Output(); err != nil {
		t.Fatal(err, string(out))
	}
	consumer := shell(t, "../../../examples/js", `cp package.json harvest.js "$OUT"; cd "$OUT"; npm install --silent; exec node harvest.js`, service)
	out, err := consumer.StdoutPipe()
	if err == nil {
		err = consumer.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = consumer.Wait() }) // The end of the test kills it.
	lines, heard := bufio.NewScanner(out), ""
	for !strings.Contains(heard, "300,50") && lines.Scan() {
		heard += lines.Text() + "\n"
	}
	if !strings.Contains(heard, "SM_Pine at 300,50") || !strings.Contains(heard, "3 felled in example-go") || strings.Contains(heard, "4 felled") {
		t.Errorf("the consumer should count three fellings in example-go, and no repeat:\n%s", heard)
	}
}

// The queries of the docs find their rows in an export of the Go example's world. They need DuckDB.
func TestTheQueriesInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../../docs/analytics.md")
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(page, -1)
	if err != nil || len(queries) < 3 {
		t.Fatal(len(queries), err)
	}
	dir, service := t.TempDir(), startIngest(t, t.TempDir(), nil)
	if out, err := shell(t, "../../../examples/go", "go run .", service).Output(); err != nil {
		t.Fatal(err, string(out))
	}
	service.coppice(t, nil, "export", "--all-worlds", "--out", filepath.Join(dir, "rows.parquet"))
	for _, query := range queries {
		duck := exec.CommandContext(t.Context(), "duckdb", "-csv", "-noheader", "-c", string(query[1]))
		duck.Dir, duck.Stderr = dir, t.Output()
		if out, err := duck.Output(); err != nil || strings.Count(string(out), "\n") != 1 {
			t.Errorf("%v: %s gives\n%s", err, query[1], out)
		}
	}
}
