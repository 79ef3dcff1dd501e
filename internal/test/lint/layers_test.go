package lint

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// layers run from the bottom up, as docs/architecture.md draws them. A package
// imports only its own folder, and folders of lower layers.
var layers = [][]string{
	{"internal/base"},
	{"events"},
	{"internal/wire", "bus"},
	{"internal/model"},
	{"projection", "snapshot"},
	{"areas"},
	{"regrow"},
	{"internal/storage"},
	{"internal/query", "internal/client"},
	{"internal/server", "bus/shard"},
	{"ops/console"},
	{"internal/app"},
	{"cmd", "examples", "bus/conformance"},
	{"internal/test"},
}

// placeOf returns the innermost folder of the layers that holds a package, and its layer.
func placeOf(path string) (folder string, layer int) {
	for i, folders := range layers {
		for _, candidate := range folders {
			if strings.HasPrefix(path+"/", module+candidate+"/") && len(candidate) > len(folder) {
				folder, layer = candidate, i
			}
		}
	}
	return folder, layer
}

func TestImportsPointDown(t *testing.T) {
	packages := list(t, `{{if and .Module .Module.Main}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, module+"...")
	if len(packages) < len(layers) {
		t.Fatalf("found only %v", packages)
	}
	for _, line := range packages {
		paths := strings.Fields(line)
		from, fromLayer := placeOf(paths[0])
		if from == "" {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if to, toLayer := placeOf(imported); to != "" && to != from && toLayer >= fromLayer {
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			}
		}
	}
}

func TestEachFolderOfInternalIsALayer(t *testing.T) {
	entries, err := os.ReadDir(root + "internal")
	if err != nil {
		t.Fatal(err)
	}
	if len(entries) > 10 {
		t.Errorf("internal has %d folders; put a new package in one of the groups", len(entries))
	}
	for _, entry := range entries {
		if !slices.Contains(slices.Concat(layers...), "internal/"+entry.Name()) {
			t.Errorf("internal/%s is in no layer", entry.Name())
		}
	}
}
