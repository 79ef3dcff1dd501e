// Package lint holds the house rules that no linter knows.
package lint

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/coppice/coppice/"

// mayImport lists, for each folder without I/O, the other top folders that it may reach.
var mayImport = map[string][]string{
	"events":     {},
	"projection": {"events"},
	"areas":      {"events", "projection"},
	"regrow":     {"events", "projection", "areas"},
	"snapshot":   {"events", "projection"},
}

func list(t *testing.T, format string, patterns ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list", "-deps", "-f", format}, patterns...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func forbid(t *testing.T, folder string, parts ...string) {
	t.Helper()
	for _, dependency := range list(t, "{{.ImportPath}}", module+folder) {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(dependency, part) }) {
			t.Errorf("%s links %s", folder, dependency)
		}
	}
}

func TestTheCoreHasNoIO(t *testing.T) {
	for folder, allowed := range mayImport {
		banned := []string{"nats-io", "bbolt", "opentelemetry", "net/http", module + "bus", module + "ops"}
		for other := range mayImport {
			if other != folder && !slices.Contains(allowed, other) {
				banned = append(banned, module+other)
			}
		}
		forbid(t, folder+"/...", banned...)
	}
}

func TestTheCoreReadsNoClock(t *testing.T) {
	var patterns []string
	for folder := range mayImport {
		patterns = append(patterns, module+folder+"/...")
	}
	files := list(t, `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`, patterns...)
	if len(files) < len(mayImport) {
		t.Fatalf("found only %v", files)
	}
	clocks := []string{"time.Now", "time.Since", "time.Until", "time.After", "time.Sleep", "time.NewTimer", "timestamppb.Now", "ulid.Now", "ulid.Make"}
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if from, ok := selector.X.(*ast.Ident); ok && slices.Contains(clocks, from.Name+"."+selector.Sel.Name) {
					t.Errorf("%s calls %s.%s", filepath.Base(path), from.Name, selector.Sel.Name)
				}
			}
		}
	}
}

func TestAGameServerLinksNoServer(t *testing.T) {
	forbid(t, "bus/shard", "bbolt", "nats-server")
}
