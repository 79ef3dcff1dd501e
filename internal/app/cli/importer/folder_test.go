package importer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/internal/app/cli/importer"
)

func enterFolder(t *testing.T, names ...string) {
	t.Helper()
	files := fstest.MapFS{}
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte("{}")}
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
}

func TestListFolder(t *testing.T) {
	enterFolder(t, "Cave.v2.JSON", "Isle/0_1.csv", "README.md", "._Cave.json", ".git/a.json")
	levels, passedOver, err := importer.ListFolder(".")
	if err != nil {
		t.Fatal(err)
	}
	want := []importer.LevelFile{
		{Level: "Cave.v2", Path: "Cave.v2.JSON", Size: 2},
		{Level: "Isle/0_1", Path: filepath.Join("Isle", "0_1.csv"), Size: 2},
	}
	if diff := cmp.Diff(want, levels) + cmp.Diff([]string{"._Cave.json", ".git", "README.md"}, passedOver); diff != "" {
		t.Error(diff)
	}
}

func TestTwoFilesForOneLevelAreRefused(t *testing.T) {
	enterFolder(t, "Café.csv", "Cafe\u0301.json")
	if _, _, err := importer.ListFolder("."); err == nil || !strings.Contains(err.Error(), `both give level "Café" its design`) {
		t.Errorf("got %v", err)
	}
}

func TestPathInFolderStaysInside(t *testing.T) {
	for level, want := range map[string]bool{"Isle/0_1": true, "/Game/A": false, "../A": false, "A//B": false, "A/.B": false, ".": false} {
		if _, got := importer.PathInFolder(level); got != want {
			t.Errorf("%q: got %t", level, got)
		}
	}
}
