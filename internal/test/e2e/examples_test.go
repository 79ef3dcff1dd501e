//go:build examples

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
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
	heard := harvestUntil(t, shell(t, installHarvest(t), "exec node harvest.js", service), "300,50")
	if !strings.Contains(heard, "SM_Pine at 300,50") || !strings.Contains(heard, "3 felled in example-go") || strings.Contains(heard, "4 felled") {
		t.Errorf("the consumer should count three fellings in example-go, and no repeat:\n%s", heard)
	}
}

// installHarvest returns a folder with the JavaScript example and its packages.
func installHarvest(t *testing.T) string {
	dir := t.TempDir()
	const script = `cp package.json harvest.js "$0"; cd "$0"; npm install --silent`
	install := exec.CommandContext(t.Context(), "sh", "-ec", script, dir)
	install.Dir = "../../../examples/js"
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	return dir
}

// harvestUntil starts the JavaScript example, and returns what it prints up to a line with some text.
func harvestUntil(t *testing.T, consumer *exec.Cmd, text string) (heard string) {
	out, err := consumer.StdoutPipe()
	if err == nil {
		err = consumer.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = consumer.Wait() }) // The end of the test kills it.
	lines := bufio.NewScanner(out)
	for !strings.Contains(heard, text) && lines.Scan() {
		heard += lines.Text() + "\n"
	}
	return heard
}

func TestExamplesLogIn(t *testing.T) {
	keys := filepath.Join(t.TempDir(), "keys")
	if out, err := program(t, "coppice", "access", "init", keys, "--worlds", "valley").CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	accessFile := filepath.Join(keys, "access.yaml")
	ca := filepath.Join(keys, "coppice.crt")
	users, err := os.ReadFile(accessFile)
	if err != nil {
		t.Fatal(err)
	}
	service := startIngest(t, t.TempDir(), nil, "--feed", "--access", accessFile)
	as := func(user string) *daemon {
		secret := regexp.MustCompile(`role: ` + user + `\s+secret: (\S+)`).FindSubmatch(users)[1]
		return &daemon{nats: fmt.Sprintf("tls://%s:%s@127.0.0.1:%s", user, secret, service.port())}
	}
	const felling = `{"level": "Forest", "player": "p7",
		"instance_removed": {"actor": "Foliage", "component": "Pines", "at": [1, 2, 0]}}`
	as("admin").coppice(t, []byte(felling), "publish", "-", "--world", "valley", "--ca", ca)

	dir := installHarvest(t)
	trusting := "COPPICE_CA='" + ca + "' exec node harvest.js"
	heard := harvestUntil(t, shell(t, dir, trusting, as("analytics")), "felled")
	if !strings.Contains(heard, "by p7: 1 felled in valley") {
		t.Errorf("the consumer should count the felling:\n%s", heard)
	}

	const wrongSecret = "WRONGWRONGWRONGWRONG"
	stranger := &daemon{nats: "tls://analytics:" + wrongSecret + "@127.0.0.1:" + service.port()}
	for cause, consumer := range map[string]*exec.Cmd{
		"Authorization": shell(t, dir, trusting+" 2>&1", stranger),
		"self-signed":   shell(t, dir, "exec node harvest.js 2>&1", stranger),
	} {
		out, err := consumer.Output()
		if err == nil || !strings.Contains(string(out), cause) || strings.Contains(string(out), wrongSecret) {
			t.Errorf("the consumer should fail with %q, and keep its secret: %v\n%s", cause, err, out)
		}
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
	// In another world, a bot fells a row of 500 trees at once. One tree stands far off.
	design := []byte("x,y,z,mesh\n50000,50000,0,Oak\n")
	var fellings []byte
	for i := range 500 {
		design = fmt.Appendf(design, "%d,0,0,Oak\n", i*10)
		fellings = fmt.Appendf(fellings, `{"level": "Wood", "player": "bot", "instance_removed": {"actor": "Foliage", "component": "Oak", "at": [%d, 0, 0]}}`+"\n", i*10)
	}
	if err := os.WriteFile(filepath.Join(dir, "wood.csv"), design, 0o600); err != nil {
		t.Fatal(err)
	}
	service.coppice(t, nil, "design", "push", filepath.Join(dir, "wood.csv"), "--level", "Wood", "--world", "bots")
	service.coppice(t, fellings, "publish", "-", "--world", "bots")
	service.coppice(t, nil, "export", "--all-worlds", "--out", filepath.Join(dir, "rows.parquet"))
	service.coppice(t, nil, "export", "--state", "--all-worlds", "--at", "2d ago", "--at", "now", "--out", filepath.Join(dir, "state.parquet"))

	wanted := []string{
		`^([^,]+,(Oak,500|SM_Pine,1)\n){2}$`,
		`^bots,Wood,0.0,0.0,500,1\nexample-go,Forest,0.0,0.0,1,1\n$`,
		`^SM_Pine,1,[\d.]+\n$`,
		`^bots,Wood,[\d-]+,1,501\nexample-go,Forest,[\d-]+,2,2\n$`,
		`^bots,Wood,5.0,5.0,1\n$`,
		`^bots,bot,500\n$`,
	}
	if len(queries) != len(wanted) {
		t.Fatalf("the page has %d queries, and this test %d answers", len(queries), len(wanted))
	}
	for i, query := range queries {
		duck := exec.CommandContext(t.Context(), "duckdb", "-csv", "-noheader", "-c", string(query[1]))
		duck.Dir, duck.Stderr = dir, t.Output()
		if out, err := duck.Output(); err != nil || !regexp.MustCompile(wanted[i]).Match(bytes.ReplaceAll(out, []byte("\r"), nil)) {
			t.Errorf("%v: %s gives\n%s", err, query[1], out)
		}
	}
}
