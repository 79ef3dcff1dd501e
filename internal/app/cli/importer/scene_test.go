package importer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
)

var nearly = cmpopts.EquateApprox(0, 1e-4)

// files maps paths to contents.
type files map[string]string

// reading is all that came of a file.
type reading struct {
	design  *events.Design
	summary *scene.Summary
	notes   string
	err     error
}

// read writes the files into a new working folder, and reads one of them.
func (f files) read(t *testing.T, name string) reading {
	t.Helper()
	folder := fstest.MapFS{}
	for path, content := range f {
		folder[path] = &fstest.MapFile{Data: []byte(content)}
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", folder); err != nil {
		t.Fatal(err)
	}
	in := file(name, f[name])
	in.Folder = scene.Folder(filepath.Dir(name))
	return readFile(in, importer.Options{})
}

func readFile(in importer.File, options importer.Options) reading {
	var r reading
	in.Note = func(text string) { r.notes += text + "\n" }
	in.Summarize = func(summary *scene.Summary) { r.summary = summary }
	r.design, r.err = importer.Design(in, options)
	return r
}

func readText(name, text string) reading { return readFile(file(name, text), importer.Options{}) }

func (r reading) wantDesign(t *testing.T, want string) {
	t.Helper()
	wantMessage(t, r.design, r.err, want, nearly)
}

// wantInstances takes those of the only component.
func (r reading) wantInstances(t *testing.T, want string) {
	t.Helper()
	if r.err != nil || len(r.design.Actors) != 1 || len(r.design.Actors[0].Components) != 1 {
		t.Fatalf("got %v and error %v", r.design, r.err)
	}
	got := &events.Component{Instances: r.design.Actors[0].Components[0].Instances}
	wantMessage(t, got, nil, `{"instances": [`+want+`]}`, nearly)
}

func (r reading) wantNote(t *testing.T, want string) {
	t.Helper()
	if r.err != nil || !strings.Contains(r.notes, want) || want == "" && r.notes != "" {
		t.Errorf("got notes %q and error %v, want %q", r.notes, r.err, want)
	}
}

func (r reading) wantLeftOut(t *testing.T, want map[string]int) {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	if diff := cmp.Diff(want, r.summary.LeftOut); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func patterns(t *testing.T, texts ...string) []*scene.Pattern {
	t.Helper()
	parsed, err := scene.ParsePatterns("--flag", texts)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestAPatternMatchesEitherUnicodeForm(t *testing.T) {
	const composed, decomposed = "\u00c9pic\u00e9a", "E\u0301pice\u0301a"
	for mesh, typed := range map[string]string{composed: decomposed, decomposed: composed} {
		options := importer.Options{Filter: scene.Filter{OnlyMeshes: patterns(t, typed)}}
		r := readFile(file("l.gltf", strings.Replace(onePine, "Pine", mesh, 1)), options)
		if r.err != nil || r.summary.Instances[mesh] != 1 {
			t.Errorf("%+q gives %v and error %v, want one %+q", typed, r.summary, r.err, mesh)
		}
	}
}

func TestKnownFormatsAreNamed(t *testing.T) {
	for _, test := range []struct{ name, start, want string }{
		{"a.UMAP", "\xc1\x83\x2a\x9e\x00\x00", "an Unreal Engine level…glTF"},
		{"a.t3d", "Begin Map\r\n   Begin Level", "Unreal Engine's T3D text…glTF"},
		{"a.unity", "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n", "a Unity scene…glTFast"},
		{"a.fbx", "Kaydara FBX Binary  \x00", "an FBX file…export glTF"},
		{"a.tmx", "<?xml version=\"1.0\"?>\n<map version", "a Tiled map…x, y, z and mesh"},
		{"a.glb", "version https://git-lfs.github.com/spec/v1\n", "a pointer of Git LFS"},
	} {
		wantRefusal(t, readText(test.name, test.start).err, test.name+": this is "+test.want)
		wantRefusal(t, readText("stdin", test.start).err, "stdin: this is "+test.want)
	}
	wantRefusal(t, readText("a.prefab", "").err, "a.prefab: this is a Unity prefab")
}

func TestAPointerBesideASceneIsNamed(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 9000\n"
	for _, text := range []string{beside("b.bin"), twoPines(`{"byteLength": 9000, "uri": "b.bin"}`)} {
		r := files{"l.gltf": text, "b.bin": pointer}.read(t, "l.gltf")
		wantRefusal(t, r.err, `l.gltf: buffers[0]: "b.bin" is a pointer of Git LFS`)
	}
	r := files{"l.tscn": withResource("m.tres"), "m.tres": pointer}.read(t, "l.tscn")
	wantRefusal(t, r.err, `l.tscn:…"m.tres" is a pointer of Git LFS`)
}

func TestAnyFileGetsItsMap(t *testing.T) {
	for name, text := range (files{"t.csv": cleanTable, "d.json": richDesign, "l.gltf": onePine, "l.tscn": godot4}) {
		r := readFile(file(name, text), importer.Options{Map: "Coast"})
		if r.design.GetMap() != "Coast" {
			t.Errorf("%s: got %v and error %v", name, r.design, r.err)
		}
		if name == "d.json" {
			r.wantNote(t, `its map "Isle" gives way to --in-map`)
		}
	}
}

// fuzzScene has a folder for the scene to refer to.
func fuzzScene(f *testing.F, name string, beside files) {
	folder := f.TempDir()
	for path, content := range beside {
		if err := os.WriteFile(filepath.Join(folder, path), []byte(content), 0o600); err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		in := importer.File{Name: name, Content: strings.NewReader(text), Folder: scene.Folder(folder)}
		r := readFile(in, importer.Options{})
		if !accepted(t, r.err) {
			if strings.Contains(r.err.Error(), "its design is refused") {
				t.Fatalf("a fault was not found at its place: %v", r.err)
			}
			return
		}
		uncounted := 0
		for _, actor := range r.design.Actors {
			for _, component := range actor.Components {
				uncounted += len(component.Instances)
			}
		}
		for _, count := range r.summary.Instances {
			uncounted -= count
		}
		if uncounted != 0 {
			t.Fatalf("the summary %v is not that of %v", r.summary, r.design)
		}
	})
}
