package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/app/cli/importer/gltf"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/base/source"
)

type format int

const (
	unknownFormat format = iota
	jsonFormat
	yamlFormat
	tableFormat
	gltfFormat
	godotFormat
)

// Extensions lists, for people, the files that can be designs.
const Extensions = ".json, .csv, .tsv, .gltf, .glb or .tscn"

func extensionOf(name string) string { return strings.ToLower(filepath.Ext(name)) }

func formatOf(name string) format {
	switch extensionOf(name) {
	case ".json":
		return jsonFormat
	case ".yaml", ".yml":
		return yamlFormat
	case ".csv", ".tsv":
		return tableFormat
	case ".gltf", ".glb":
		return gltfFormat
	case ".tscn":
		return godotFormat
	}
	return unknownFormat
}

func (f format) isScene() bool { return f == gltfFormat || f == godotFormat }

func (f format) isDesign() bool { return f == jsonFormat || f == tableFormat || f.isScene() }

// foreignFormat is a known format that isn't read.
type foreignFormat struct {
	extensions []string
	// start is how such a file begins, for one that comes without its name.
	start        *regexp.Regexp
	name, export string
}

const (
	fromUnreal = "export the level as glTF (File > Export All, with the glTF Exporter plugin), " +
		"or its instances as a DataTable"
	fromUnity = "export it as glTF, with the package glTFast or UnityGLTF"
)

var foreignFormats = []foreignFormat{
	{[]string{".umap"}, regexp.MustCompile(`^\x{c1}\x{83}\*\x{9e}`), "an Unreal Engine level", fromUnreal},
	{[]string{".uasset"}, nil, "an Unreal Engine asset", "export a DataTable as CSV or JSON, or a level as glTF"},
	{[]string{".t3d"}, regexp.MustCompile(`^Begin Map\s+Begin `), "Unreal Engine's T3D text", fromUnreal},
	{[]string{".unity"}, regexp.MustCompile(`^%YAML.*\s+%TAG !u!`), "a Unity scene", fromUnity},
	{[]string{".prefab"}, nil, "a Unity prefab", fromUnity},
	{
		[]string{".fbx"}, regexp.MustCompile(`^(Kaydara FBX|; FBX \d)`), "an FBX file",
		"export glTF from the tool that made it, or import it into Blender and export glTF 2.0 there",
	},
	{
		[]string{".tmx", ".tmj"}, regexp.MustCompile(`^<\?xml[^>]*>\s*<map `), "a Tiled map",
		"write its objects as a CSV with the columns x, y, z and mesh, as with a script for File > Export As",
	},
	{[]string{".blend"}, regexp.MustCompile(`^BLENDER[-_\d]`), "a Blender file", "use File > Export > glTF 2.0"},
	{[]string{".usd", ".usda", ".usdc", ".usdz"}, nil, "a USD file", "export glTF from the tool that made it"},
	{[]string{".hip", ".hiplc", ".hipnc", ".bgeo"}, nil, "a Houdini file", "export glTF, or the points as a CSV"},
	{[]string{".scn"}, nil, "a binary Godot scene", "save it as .tscn"},
	{[]string{".tres", ".res"}, regexp.MustCompile(`^\[gd_resource `), "a Godot resource", "give its .tscn"},
}

func (f foreignFormat) String() string {
	return fmt.Sprintf("%s, which is not read; %s", f.name, f.export)
}

// Foreign names the known format that a file has by its extension, and the way to export it. For others it is empty.
func Foreign(name string) string {
	for _, foreign := range foreignFormats {
		if slices.Contains(foreign.extensions, extensionOf(name)) {
			return foreign.String()
		}
	}
	return ""
}

// headBytes is enough to tell formats apart, even in UTF-32.
const headBytes = 512

var (
	// gltfStart has glTF's keys, none of which a design has.
	gltfStart = regexp.MustCompile(`^` + gltf.Magic + `[\x01\x02]\x00|^\{\s*"(asset|accessors|animations|buffers|` +
		`bufferViews|cameras|extensions\w*|images|materials|meshes|nodes|samplers|scenes?|skins|textures)"`)
	godotStart = regexp.MustCompile(`^(;.*\s*)*\[gd_scene `)
	lfsStart   = regexp.MustCompile("^" + scene.PointerStart)
)

// designFormat goes by the extension, and failing that by how the file starts. It leaves it
// to the text's first character to tell a table from JSON, and refuses a known format that isn't read.
func (f *File) designFormat() (format, error) {
	buffered := bufio.NewReader(f.Content)
	f.Content = buffered
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return unknownFormat, err
	}
	named := formatOf(f.Name)
	switch {
	case startsLike(head, lfsStart):
		return named, source.Position{}.Errorf("this %v", scene.ErrPointer)
	case Foreign(f.Name) != "":
		return named, source.Position{}.Errorf("this is %s", Foreign(f.Name))
	case named != unknownFormat && named != jsonFormat:
		return named, nil
	case startsLike(head, gltfStart):
		return gltfFormat, nil
	case startsLike(head, godotStart):
		return godotFormat, nil
	}
	for _, foreign := range foreignFormats {
		if foreign.start != nil && startsLike(head, foreign.start) {
			return named, source.Position{}.Errorf("this is %s", foreign)
		}
	}
	return named, nil
}

// startsLike tries head as text, and as a character for each byte.
func startsLike(head []byte, start *regexp.Regexp) bool {
	raw := make([]rune, len(head))
	for i, b := range head {
		raw[i] = rune(b)
	}
	text := source.NewReader(bytes.NewReader(head))
	text.SkipSpace()
	return start.MatchString(text.Rest()) || start.MatchString(string(raw))
}
