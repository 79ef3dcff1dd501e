package importer_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
)

const (
	asset    = `{"asset": {"version": "2.0"}, `
	onePine  = asset + `"meshes": [{"name": "Pine"}], "nodes": [{"mesh": 0}]}`
	quarterY = `[0, 0.70710678, 0, 0.70710678]`
	// turned is a quarter turn about y in Coppice's space, which has the other hand.
	turned = `"rotation": [0, 0, -0.70710678, 0.70710678]`
)

func pines(nodes string) string {
	return asset + `"meshes": [{"name": "Pine"}], "nodes": [` + nodes + `]}`
}

// pack lays numbers and slices of them end to end.
func pack(values ...any) string {
	var packed []byte
	for _, v := range values {
		var err error
		packed, err = binary.Append(packed, binary.LittleEndian, v)
		if err != nil {
			panic(err)
		}
	}
	return string(packed)
}

func embed(content string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	return fmt.Sprintf(`{"byteLength": %d, "uri": "data:application/octet-stream;base64,%s"}`, len(content), encoded)
}

func instancing(attributes string) string {
	return `"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {` + attributes + `}}}`
}

func instanced(attributes, accessors, views, buffer string) string {
	return asset + `"meshes": [{"name": "Pine"}], "nodes": [{"name": "Wood", ` + instancing(attributes) + `}],
		"accessors": [` + accessors + `], "bufferViews": [` + views + `], "buffers": [` + buffer + `]}`
}

func glb(text, chunk string) string {
	chunks := pack(uint32(len(text))) + "JSON" + text + pack(uint32(len(chunk))) + "BIN\x00" + chunk
	return "glTF" + pack(uint32(2), uint32(12+len(chunks))) + chunks
}

var twoPlaces = pack([]float32{1, 2, 3, 4, 5, 6})

const twoInstances = `{"at": [100, 300, 200]}, {"at": [400, 600, 500]}`

// twoPines finds twoPlaces in the given buffer.
func twoPines(buffer string) string {
	const accessor = `{"bufferView": 0, "componentType": 5126, "count": 2.0, "type": "VEC3"}`
	return instanced(`"TRANSLATION": 0`, accessor, `{"buffer": 0, "byteLength": 24}`, buffer)
}

func beside(uri string) string { return twoPines(`{"byteLength": 24, "uri": "` + uri + `"}`) }

func TestEachFormOfGLTFGivesOneDesign(t *testing.T) {
	binaryForm := glb(twoPines(`{"byteLength": 24}`)+"\x00", twoPlaces)
	folder := files{
		"embedded.gltf": twoPines(embed(twoPlaces)), "text": twoPines(embed(twoPlaces)),
		"BINARY.GLB": binaryForm, "binary": binaryForm,
		"escaped.gltf": beside("./the%20data/100%25.bin"), "unescaped.gltf": beside(`the data\\100%.bin`),
	}
	for name, text := range savings(t, strings.Replace(folder["text"], "Wood", "Forêt", 1)) {
		readText(name+".gltf", text).wantInstances(t, twoInstances)
	}
	for name, text := range folder {
		r := files{name: text, "the data/100%.bin": twoPlaces}.read(t, name)
		r.wantInstances(t, twoInstances)
	}
}

func TestNodesArePlacedThroughTheirParents(t *testing.T) {
	for nodes, want := range map[string]string{
		`{"translation": [10, 0, 0], "rotation": ` + quarterY + `, "scale": [2, 2, 2], "children": [1]},
		 {"mesh": 0, "translation": [1, 1, 0]}`: `{"at": [1000, -200, 200], "scale": [2, 2, 2], ` + turned + `}`,

		`{"mesh": 0, "matrix": [0,0,-1,0, 0,3,0,0, 1,0,0,0, 7,8,9,1]}`: `{"at": [700, 900, 800], "scale": [1, 1, 3], ` +
			turned + `}`,

		`{"scale": [1, 1, -1], "children": [1]}, {"mesh": 0, "translation": [0, 0, 1]}`: `{"at": [0, -100, 0],
			"scale": [1, -1, 1]}`,

		`{"mesh": 0, "rotation": ` + quarterY + `, "scale": [1, 0, 1]}`: `{"at": [0, 0, 0], "scale": [1, 1, 0], ` +
			turned + `}`,
	} {
		r := readText("l.gltf", pines(nodes))
		r.wantInstances(t, want)
		r.wantNote(t, "")
	}
}

func TestATransformThatCannotBeKeptIsNoted(t *testing.T) {
	r := readText("l.gltf", pines(`{"scale": [1, 1, 3], "children": [1]},
		{"name": "Leaning", "mesh": 0, "rotation": [0.38268, 0, 0, 0.92388], "translation": [0, 0, 1]}`))
	r.wantNote(t, `can't keep a shear, found in 1 of the transforms, first in nodes[1] "Leaning"`)
	if at := r.design.Actors[0].Components[0].Instances[0].At; at[1] != 300 {
		t.Errorf("the place is %v", at)
	}
	r = readText("l.gltf", pines(`{"mesh": 0, "scale": [0, 0, 0]}`))
	r.wantNote(t, "scaled to nothing")
	r.wantInstances(t, `{"at": [0, 0, 0], "scale": [0, 0, 0]}`)
}

func TestInterleavedAndNormalisedAccessors(t *testing.T) {
	// After 4 bytes of the buffer and 4 of the view, each 24 bytes hold a place, a scale and a rotation.
	content := pack(uint64(0),
		[]float32{1, 2, 3}, []uint8{255, 51, 255, 0}, []int16{0, 23170, 0, 23170},
		[]float32{4, 5, 6}, []uint8{255, 255, 255, 0}, []int16{0, 0, 0, -32768})
	r := readText("l.gltf", instanced(`"TRANSLATION": 0, "SCALE": 1, "ROTATION": 2, "_ID": 0`,
		`{"bufferView": 0, "byteOffset": 4, "componentType": 5126, "count": 2, "type": "VEC3"},
		 {"bufferView": 0, "byteOffset": 16, "componentType": 5121, "normalized": true, "count": 2, "type": "VEC3"},
		 {"bufferView": 0, "byteOffset": 20, "componentType": 5122, "normalized": true, "count": 2, "type": "VEC4"}`,
		`{"buffer": 0, "byteOffset": 4, "byteLength": 52, "byteStride": 24}`, embed(content)))
	r.wantInstances(t, `{"at": [100, 300, 200], "scale": [1, 1, 0.2], `+turned+`}, {"at": [400, 600, 500]}`)
	r.wantLeftOut(t, map[string]int{`values of the instance attribute "_ID"`: 2})
}

// sparsePines replaces one element with (7, 8, 9).
func sparsePines(base string, index uint16) string {
	return instanced(`"TRANSLATION": 0`,
		`{`+base+` "componentType": 5126, "count": 2, "type": "VEC3", "sparse": {"count": 1,
		  "indices": {"bufferView": 1, "byteOffset": 12, "componentType": 5123}, "values": {"bufferView": 1}}}`,
		`{"buffer": 0, "byteLength": 24}, {"buffer": 0, "byteOffset": 24, "byteLength": 14}`,
		embed(twoPlaces+pack([]float32{7, 8, 9}, index)))
}

func TestSparseAccessors(t *testing.T) {
	readText("l.gltf", sparsePines(`"bufferView": 0,`, 0)).
		wantInstances(t, `{"at": [700, 900, 800]}, {"at": [400, 600, 500]}`)
	readText("l.gltf", sparsePines("", 1)).wantInstances(t, `{"at": [0, 0, 0]}, {"at": [700, 900, 800]}`)
}

func TestNamesOutlastANewExport(t *testing.T) {
	const want = `{"actors": [{"name": "Foliage", "components": [
		{"name": "Oak", "mesh": "Oak", "kind": "foliage", "instances": [{"at": [0, 0, 0]}]},
		{"name": "Rock", "mesh": "Rock", "kind": "foliage",
			"instances": [{"at": [100, 0, 0]}, {"at": [200, 0, 0]}]}]}]}`
	readText("l.gltf", asset+`"meshes": [{"name": "Oak"}, {}], "nodes": [{"name": "Tree", "mesh": 0},
		{"name": "Rock", "mesh": 1, "translation": [1, 0, 0]},
		{"name": "Rock.001", "mesh": 1, "translation": [2, 0, 0]}]}`).wantDesign(t, want)
	r := readText("l.gltf", asset+`"meshes": [{}, {"name": "Oak"}], "nodes": [
		{"name": "Rock (7)", "mesh": 0, "translation": [2, 0, 0]},
		{"name": "Rock (3)", "mesh": 0, "translation": [1, 0, 0]}, {"children": [3]},
		{"name": "Tree.004", "mesh": 1}]}`)
	r.wantDesign(t, want)
	r.wantNote(t, `meshes without a name (1) are named after their nodes or their shapes, such as "Rock"`)
}

func TestANamelessMeshIsNamedByItsShape(t *testing.T) {
	const shapes = asset + `"accessors": [{"count": 3}, {"count": 4}], "nodes": [{"mesh": 0}, {"mesh": 1}], "meshes": [
		{"primitives": [{"attributes": {"POSITION": %d}}]}, {"primitives": [{"attributes": {"POSITION": %d}}]}]}`
	first := readText("l.gltf", fmt.Sprintf(shapes, 0, 1))
	second := readText("l.gltf", fmt.Sprintf(shapes, 1, 0))
	if first.err != nil || len(first.summary.Instances) != 2 || first.design.String() != second.design.String() {
		t.Errorf("got %v, then %v, and error %v", first.design, second.design, first.err)
	}
	named := readFile(file("l.gltf", fmt.Sprintf(shapes, 0, 1)), importer.Options{Mesh: "Bush"})
	named.wantNote(t, `meshes of different shapes share a name, such as "Bush"`)
}

func TestWhatGLTFLeavesOutIsCounted(t *testing.T) {
	const text = asset + `"scene": 1, "scenes": [{"nodes": [0]}, {"nodes": [1, 2, 3, 4]}],
		"extensionsRequired": ["KHR_materials_unlit", "KHR_mesh_quantization"],
		"meshes": [{"name": "Pine"}, {"name": "/Game/Rock.Rock"}], "nodes": [
		{"mesh": 0}, {"camera": 0}, {"mesh": 0, "skin": 0}, {"mesh": 0}, {"name": "Wood", "children": [5, 6, 7]},
		{"mesh": 0, "translation": [1, 0, 0]}, {"mesh": 1}, {"name": "Old [2]", "mesh": 0}]}`
	r := readFile(file("l.gltf", text), importer.Options{Filter: scene.Filter{
		OnlyNodes: patterns(t, "W*"), NotNodes: patterns(t, "Wood/Old [2]"), NotMeshes: patterns(t, "Rock"),
	}})
	r.wantInstances(t, `{"at": [100, 0, 0]}`)
	r.wantNote(t, `requires ["KHR_mesh_quantization"]`)
	r.wantLeftOut(t, map[string]int{
		"other scenes": 1, "nodes outside the scene": 1, "cameras": 1, "skinned meshes, which their joints place": 1,
		"instances by --only-node": 1, "instances by --not-node": 1, "instances by --not-mesh": 1,
	})
}

func TestADeepChainOfNodesIsRead(t *testing.T) {
	var nodes strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&nodes, `{"name": "Link", "translation": [1, 0, 0], "children": [%d]},`, i+1)
	}
	readText("l.gltf", pines(nodes.String()+`{"mesh": 0}`)).wantInstances(t, `{"at": [2000000, 0, 0]}`)
}

func refusedGLTF() map[string]string {
	good := twoPines(embed(twoPlaces))
	edited := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	whole := glb(twoPines(`{"byteLength": 24}`), twoPlaces)
	sharing := "{" + instancing(`"TRANSLATION": 0`) + "}"
	zeros := func(count, nodes int) string {
		return asset + `"meshes": [{"name": "Pine"}], "nodes": [` + strings.Repeat(sharing+",", nodes) + `{}],
			"accessors": [{"componentType": 5126, "type": "VEC3", "count": ` + fmt.Sprint(count) + `}]}`
	}
	const wood = `l.gltf: nodes[0] "Wood": `
	refused := map[string]string{}
	for _, test := range [][2]string{
		{"", "l.gltf: the file is empty"},
		{good[:len(good)-9], "l.gltf:2:…cut short"},
		{asset + "\n\"nodes\": [}", "l.gltf:2:11: malformed JSON"},
		{`{"asset": {"version": "1.0"}, "nodes": {}}`, `l.gltf: this is glTF "1.0"`},
		{cleanDesign, "l.gltf: this JSON has no asset.version"},
		{pines(`{"mesh": "0"}`), "l.gltf:1:…nodes.mesh: expected a number, found string"},
		{whole[:7], "l.gltf: the file is cut short within its header"},
		{whole[:100], "l.gltf: the file is cut short, at byte 100 of"},
		{whole + "\r", "l.gltf: the file has…its header says"},
		{whole[:12] + "\xff\xff\xff\xff" + whole[16:], "l.gltf: the chunk at byte 12 runs past the end"},
		{twoPines(`{"byteLength": 24}`), "l.gltf: buffers[0]: it has no uri"},
		{glb(twoPines(`{"byteLength": 24}`), "1234"), "l.gltf: buffers[0]: its data is cut short, with 4 of 24 bytes"},
		{beside("gone.bin"), `l.gltf: buffers[0]: "gone.bin" is missing`},
		{beside("short.bin"), `l.gltf: buffers[0]: "short.bin" is cut short`},
		{beside("."), `l.gltf: buffers[0]: "." is not a plain file`},
		{beside("a/%2e%2e/../b.bin"), `l.gltf: buffers[0]: "../b.bin" is outside the file's folder`},
		{beside("/b.bin"), `l.gltf: buffers[0]: "/b.bin" is outside`},
		{beside("https://example.invalid/b.bin"), "l.gltf: buffers[0]: …is never fetched"},
		{beside("data:;base64,!"), "l.gltf: buffers[0]: its data URI is not whole base64"},
		{edited("2.0, ", "3, "), wood + "TRANSLATION: accessors[0] counts 3 elements, which need 36 bytes"},
		{edited("2.0, ", "1e30, "), wood + "TRANSLATION: accessors[0] counts 1e+30 elements"},
		{edited("VEC3", "VEC2"), wood + `TRANSLATION: accessors[0] has type "VEC2", not VEC3`},
		{edited(`"buffer": 0`, `"buffer": 0, "byteStride": 4`), wood + "…a byteStride of 4"},
		{edited(`"buffer": 0`, `"buffer": 0, "byteOffset": 4`), wood + "…ends at byte 28 of a buffer of 24"},
		{edited(`"buffer": 0`, `"buffer": 0, "byteOffset": -4`), wood + "…has -4 as a count, length or offset"},
		{edited(`"buffer": 0`, `"buffer": 0, "extensions": {"EXT_meshopt_compression": {}}`), wood + "…meshopt"},
		{twoPines(embed(pack([]float32{0, 0, 0, 0, float32(math.NaN()), 0}))), wood + "instance 1: the transform has"},
		{sparsePines("", 2), wood + "…sparse indices that names element 2 of only 2"},
		{instanced(`"SCALE": 0, "TRANSLATION": 1`, `{"count": 1}, {"count": 2}`, "", ""), wood + "SCALE counts 1"},
		{zeros(2_000_000_000, 1), "l.gltf: nodes[0]: with its 2000000000, the file would give more than"},
		{zeros(400_000, 50), "l.gltf: nodes[1]: with its 400000, the file would give more than"},
		{pines(`{"children": [1]}, {"children": [0]}`), "l.gltf: nodes[0] is its own ancestor"},
		{pines(`{"children": [1, 1]}, {}`), "l.gltf: nodes[1] is a child of both"},
		{pines(`{"children": [1]}`), "l.gltf: nodes[0]: a child refers to nodes[1], but the file has 1"},
		{pines(`{"mesh": 0.5}`), "l.gltf: nodes[0]: it refers to meshes[0.5]"},
		{pines(`{"translation": [1, null, 3]}`), "l.gltf: nodes[0]: its translation is not 3 numbers"},
		{pines(`{"rotation": [0, 90, 0, 1]}`), "l.gltf: nodes[0]: its rotation [0 90 0 1] has length 90"},
		{pines(`{"matrix": [1,0,0,5, 0,1,0,0, 0,0,1,0, 0,0,0,1]}`), "l.gltf: nodes[0]: the last row"},
		{pines(`{"mesh": 0, "translation": [1e12, 0, 0]}`), "l.gltf: nodes[0]: 1e+12 m is beyond"},
		{strings.Replace(onePine, "Pine", `\u001b`, 1), `l.gltf: nodes[0]: its mesh's name "\x1b" holds a control`},
		{asset + `"scenes": [{"nodes": [0, 0]}], "nodes": [{}]}`, "l.gltf: scenes[0] holds nodes[0] twice"},
	} {
		refused[test[0]] = test[1]
	}
	return refused
}

func TestBrokenGLTFIsRefused(t *testing.T) {
	for text, want := range refusedGLTF() {
		wantRefusal(t, files{"l.gltf": text, "short.bin": "1234"}.read(t, "l.gltf").err, want)
	}
	piped := readText("stdin", beside("b.bin"))
	wantRefusal(t, piped.err, `stdin: buffers[0]: "b.bin" can't be found from standard input`)
}

func TestALinkDoesNotLeadOutOfTheFolder(t *testing.T) {
	files{"maps/l.gltf": "", "other.bin": twoPlaces}.read(t, "maps/l.gltf")
	if err := os.Symlink("../other.bin", "maps/b.bin"); err != nil {
		t.Skipf("this system makes no links: %v", err)
	}
	in := file("l.gltf", beside("b.bin"))
	in.Folder = "maps"
	wantRefusal(t, readFile(in, importer.Options{}).err, `l.gltf: buffers[0]: "b.bin" can't be read…not a link`)
}

func FuzzGLTF(f *testing.F) {
	seed(f, refusedGLTF(), beside("b.bin"), sparsePines(`"bufferView": 0,`, 1),
		glb(twoPines(`{"byteLength": 24}`), twoPlaces), pines(`{"mesh": 0, "rotation": `+quarterY+`}`))
	fuzzScene(f, "l.gltf", files{"b.bin": twoPlaces})
}
