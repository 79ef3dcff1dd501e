package importer_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
)

const godot3 = `[gd_scene load_steps=4 format=2]

[ext_resource path="res://chêne.obj" type="ArrayMesh" id=1]
[ext_resource path="res://props/chest.glb" type="PackedScene" id=2]

[sub_resource type="MultiMesh" id=1]
color_format = 1
transform_format = 1
custom_data_format = 2
instance_count = 2
mesh = ExtResource( 1 )
transform_array = PoolVector3Array( 0, 0, 1, 0, 1, 0, -1, 0, 0, 1, 2, 3, 2, 0, 0, 0, 2, 0, 0, 0, 2, 4, 5, 6 )
color_array = PoolColorArray( 9, 9, 9, 9, 9, 9, 9, 9 )
custom_data_array = PoolColorArray( 0.5, 0, 0, 1, 5, 6, 7, 8 )

[node name="Level" type="Spatial"]
__meta__ = {
"_edit_lock_": true
}

[node name="Wood" type="Spatial" parent="." groups=[
"trees",
]]
transform = Transform( 1, 0, 0, 0, 1, 0, 0, 0, 1, 10, 0, 0 )

[node name="Oaks" type="MultiMeshInstance" parent="Wood"]
multimesh = SubResource( 1 )

[node name="Chest" parent="Wood" groups=["loot", "iron"] instance=ExtResource( 2 )]
transform = Transform( 0, 0, 1, 0, 1, 0, -1, 0, 0, 0, 0, 1 )
`

const godot4 = `[gd_scene load_steps=4 format=3 uid="uid://abc"]

[ext_resource type="ArrayMesh" uid="uid://def" path="res://chêne.obj" id="1_a"]
[ext_resource type="PackedScene" path="res://props/chest.glb" id="2_b"]

[sub_resource type="GDScript" id="GDScript_c"]
script/source = "extends Node
[node name=\"Not\" type=\"Node\"]
"

; A comment.
[sub_resource type="MultiMesh" id="MultiMesh_d"]
transform_format = 1
use_colors = true
use_custom_data = true
instance_count = 2
mesh = ExtResource("1_a")
buffer = PackedFloat32Array(0, 0, 1, 1, 0, 1, 0, 2, -1, 0, 0, 3, 9, 9, 9, 9, 0.5, 0, 0, 1,
	2, 0, 0, 4, 0, 2, 0, 5, 0, 0, 2, 6e+00, 9, 9, 9, 9, 5, 6, 7, 8)

[node name="Renamed" type="Node3D" unique_id=12]
metadata/list = Array[ExtResource("1_a")]([{&"a": ^"b)", "c": -inf}])
"odd name" = &"x"

[node name="Wood" type="Node3D" parent="." groups=["trees"]]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 10, 0, 0)

[node name="Chest" parent="Wood" groups=["iron", "loot"] instance=ExtResource("2_b")]
position = Vector3(0, 0, 1)
rotation_degrees = Vector3(0, 90, 0)

[node name="Oaks" type="MultiMeshInstance3D" parent="Wood"]
multimesh = SubResource("MultiMesh_d")

[connection signal="ready" from="." to="." method="_on_ready" binds= [1]]
`

func TestBothVersionsOfGodotGiveOneDesign(t *testing.T) {
	const want = `{"actors": [
		{"name": "Wood", "tags": ["trees"], "components": [
			{"name": "Oaks", "mesh": "res://chêne.obj", "kind": "foliage", "instances": [
				{"at": [1100, 300, 200], "custom": [0.5, 0, 0, 1], ` + turned + `},
				{"at": [1400, 600, 500], "custom": [5, 6, 7, 8], "scale": [2, 2, 2]}]}]},
		{"name": "Wood/Chest", "class": "res://props/chest.glb", "tags": ["iron", "loot"], "at": [1000, 100, 0], ` +
		turned + `}]}`
	for group, text := range map[string]string{"Spatial nodes": godot3, "Node3D nodes": godot4} {
		for name, saved := range savings(t, text) {
			r := readText(name+".TSCN", saved)
			r.wantDesign(t, want)
			r.wantLeftOut(t, map[string]int{"colours of instances": 2, "insides of instanced scenes": 1, group: 1})
		}
		readText("stdin", text).wantDesign(t, want)
	}
}

const (
	sceneHead = "[gd_scene format=3]\n"
	rootNode  = "[node name=\"Level\" type=\"Node3D\"]\n"
	oneBox    = "transform_format = 1\ninstance_count = 1\nmesh = SubResource(\"box\")\n" +
		"buffer = PackedFloat32Array(1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0)\n"
	boxMesh = "[sub_resource type=\"BoxMesh\" id=\"box\"]\n"
	boxes   = "[gd_resource type=\"MultiMesh\" format=3]\n" + boxMesh + "[resource]\n" + oneBox
)

// withBoxes is a scene with a MultiMesh of these properties in a node below parent.
func withBoxes(properties, nodes, parent string) string {
	return sceneHead + boxMesh + "[sub_resource type=\"MultiMesh\" id=\"m\"]\n" + properties + rootNode + nodes +
		`[node name="Boxes" type="MultiMeshInstance3D" parent="` + parent + "\"]\nmultimesh = SubResource(\"m\")\n"
}

func withResource(path string) string {
	return sceneHead + `[ext_resource type="MultiMesh" path="` + path + "\" id=\"m\"]\n" + rootNode +
		"[node name=\"Boxes\" type=\"MultiMeshInstance3D\" parent=\".\"]\nmultimesh = ExtResource(\"m\")\n"
}

func withScene(path, nodes string) string {
	return sceneHead + `[ext_resource type="PackedScene" path="` + path + "\" id=\"s\"]\n" + nodes
}

func moved(x int) string {
	return fmt.Sprintf("transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, %d, 0, 0)\n", x)
}

func TestAMultiMeshInAFileOfItsOwn(t *testing.T) {
	const want = `{"actors": [{"name": ".", "components": [
		{"name": "Boxes", "mesh": "BoxMesh", "kind": "foliage", "instances": [{"at": [100, 0, 0]}]}]}]}`
	for _, folder := range []files{
		{"maps/l.tscn": withResource("res://data/m.tres"), "data/m.tres": boxes, "project.godot": ""},
		{"maps/l.tscn": withResource("res://game/maps/data/m.tres"), "maps/data/m.tres": boxes},
		{"maps/l.tscn": withResource("res://elsewhere/m.tres"), "maps/m.tres": "\ufeff" + boxes},
		{"maps/l.tscn": withResource("m.tres"), "maps/m.tres": boxes, "project.godot": ""},
	} {
		folder.read(t, "maps/l.tscn").wantDesign(t, want)
	}
}

func TestTransformsPassDownAsInGodot(t *testing.T) {
	outer := `[node name="A" type="Node3D" parent="."]` + "\n" + moved(10)
	for inner, want := range map[string]string{
		`type="Node3D"]` + "\n" + moved(100):                        `{"at": [11100, 0, 0]}`,
		`type="Node3D"]` + "\n" + moved(100) + "top_level = true\n": `{"at": [10100, 0, 0]}`,
		`type="Node"]` + "\n":                                       `{"at": [100, 0, 0]}`,
	} {
		text := withBoxes(oneBox, outer+`[node name="B" parent="A" `+inner, "A/B")
		readText("l.tscn", text).wantInstances(t, want)
	}
}

var chest = sceneHead + `[node name="Chest" type="StaticBody3D" groups=["loot"]]` + "\n" + moved(1) +
	`[node name="Lid" type="Node3D" parent="."]` + "\n" + moved(2)

var chests = withScene("res://chest.tscn", rootNode+`
[node name="A" parent="." instance=ExtResource("s")]
[node name="B" parent="A/Lid" groups=["gold"] instance=ExtResource("s")]
`+moved(4)+`
[node name="Hud" parent="." instance_placeholder="res://hud.scn"]
position = Vector2(3, 4)
`)

func TestAnInstancedSceneBringsItsGroupsAndTransforms(t *testing.T) {
	r := files{"l.tscn": chests, "chest.tscn": chest}.read(t, "l.tscn")
	r.wantDesign(t, `{"actors": [
		{"name": "A", "class": "res://chest.tscn", "tags": ["loot"], "at": [100, 0, 0]},
		{"name": "A/Lid/B", "class": "res://chest.tscn", "tags": ["gold", "loot"], "at": [700, 0, 0], "parent": "A"},
		{"name": "Hud", "class": "res://hud.scn"}]}`)
	r = files{"l.tscn": chests}.read(t, "l.tscn")
	r.wantNote(t, `such as "res://chest.tscn": groups and transforms that are set only in there are not known`)
	r.wantNote(t, "their inner nodes are taken not to move")
}

func TestOnlyTheLevelsOwnMultiMeshesAreTaken(t *testing.T) {
	level := withScene("res://cell.tscn", `[ext_resource type="MultiMesh" path="res://m.tres" id="m"]`+rootNode+`
[node name="A" parent="." instance=ExtResource("s")]
multimesh = ExtResource("m")
[node name="Boxes" parent="A" index="0"]
`+moved(5))
	folder := files{"l.tscn": level, "m.tres": boxes, "cell.tscn": withBoxes(oneBox, "", ".")}
	r := folder.read(t, "l.tscn")
	r.wantLeftOut(t, map[string]int{"insides of instanced scenes": 1, "changes inside instanced scenes": 1})
	r.wantDesign(t, `{"actors": [
		{"name": ".", "components": [
			{"name": "A", "mesh": "BoxMesh", "kind": "foliage", "instances": [{"at": [100, 0, 0]}]}]},
		{"name": "A", "class": "res://cell.tscn", "at": [0, 0, 0]}]}`)
}

func TestAnInheritedSceneHasTheNodesOfItsBase(t *testing.T) {
	winter := withScene("res://base.tscn", `[node name="Winter" instance=ExtResource("s")]
[node name="Boxes" parent="." index="0"]
`+moved(5))
	r := files{"l.tscn": winter, "base.tscn": withBoxes(oneBox, "", ".")}.read(t, "l.tscn")
	r.wantInstances(t, `{"at": [600, 0, 0]}`)
	files{"l.tscn": winter}.read(t, "l.tscn").wantNote(t, "the level lacks the nodes in there")
}

func TestWhatGodotLeavesOutIsCounted(t *testing.T) {
	for properties, want := range map[string]string{
		oneBox + "visible_instance_count = 0\n":                  "instances past visible_instance_count",
		strings.Replace(oneBox, "transform_format = 1\n", "", 1): "MultiMesh nodes in 2D",
		strings.Replace(oneBox, `SubResource("box")`, "null", 1): "instances without a mesh or --mesh",
	} {
		readText("l.tscn", withBoxes(properties, "", ".")).wantLeftOut(t, map[string]int{want: 1})
	}
	in := file("l.tscn", withResource("res://binary.res"))
	readFile(in, importer.Options{Filter: scene.Filter{NotNodes: patterns(t, "Boxes")}}).
		wantLeftOut(t, map[string]int{"MultiMesh nodes by --not-node": 1})
	readFile(file("l.tscn", godot4), importer.Options{Filter: scene.Filter{OnlyMeshes: patterns(t, "chest")}}).
		wantLeftOut(t, map[string]int{
			"instances by --only-mesh": 2, "insides of instanced scenes": 1, "Node3D nodes": 1,
		})
}

var besideScenes = files{
	"m.tres":     boxes,
	"cut.tres":   boxes[:len(boxes)-9],
	"chest.tscn": chest,
	"loop.tscn":  withScene("res://loop.tscn", `[node name="Loop" instance=ExtResource("s")]`),
}

func refusedScenes() map[string]string {
	edited := func(from, to string) string { return strings.Replace(withBoxes(oneBox, "", "."), from, to, 1) }
	refused := map[string]string{}
	for _, test := range [][2]string{
		{"\n", "l.tscn:1: the file doesn't start with [gd_scene]"},
		{sceneHead + boxMesh, "l.tscn:3:1: the file ends before its first [node]"},
		{"[gd_scene format=1]", `l.tscn:1:1: format "1" is not that of Godot 3 or 4`},
		{strings.Split(godot4, "6e+00")[0], "l.tscn:18:10: what starts here is never closed"},
		{strings.Split(godot4, "extends")[0], "l.tscn:7:17: this quote is never closed"},
		{sceneHead + `[node name="A"`, "l.tscn:2:15: the file ends where"},
		{edited("count = 1", "count = 2000000000"), "l.tscn:7:10: this holds 12 numbers, but an instance_count"},
		{edited("count = 1", "count = -1"), "l.tscn:5:18: instance_count is not a whole number"},
		{edited("count = 1", "count = 1\nuse_custom_data = true"), "l.tscn:8:10: …at 16 each, needs 16"},
		{edited("buffer =", "other ="), "l.tscn:3:1: this MultiMesh counts 1 instances, but holds none"},
		{edited("(1, 0", "(1, O"), `l.tscn:7:32: "O" is not a number`},
		{edited("(1, 0", "(1, nan"), `l.tscn:9:1: node "Boxes": the transform has a number that is too large or not a`},
		{edited("(1, 0", "(1,\u00a00"), "l.tscn:7:31: …found a no-break space"},
		{edited("1, 0)", "1, 0]"), `l.tscn:7:63: expected ")", found "]"`},
		{edited("mesh =", "<<<<<<< HEAD\nmesh ="), "l.tscn:6:1: this is the mark of a merge conflict"},
		{edited(`SubResource("m")`, `SubResource("n")`), `l.tscn:10:13: the file has no SubResource with the id "n"`},
		{edited(`SubResource("m")`, `SubResource("box")`), `l.tscn:10:13: this names a "BoxMesh", not a MultiMesh`},
		{withBoxes(oneBox, "", "Boxes"), `l.tscn:9:1: the parent "Boxes" is not in the scene`},
		{withBoxes(oneBox, "", "/a"), `l.tscn:9:1: the parent of "Boxes" is outside the scene`},
		{withBoxes(oneBox, "", strings.Repeat("a/", 100)), "l.tscn:9:1: …nest it less deeply"},
		{withBoxes(oneBox, `[node name="Boxes" parent="."]`+"\n", "."), `l.tscn:10:1: node "Boxes" is also on line 9`},
		{withBoxes(oneBox, "transform = Transform3D(1)\n", "."), "l.tscn:9:13: …but a transform needs 12"},
		{withResource("res://gone.tres"), `l.tscn:2:1: "res://gone.tres" is missing; put it beside the scene`},
		{withResource("../m.tres"), `l.tscn:2:1: "../m.tres" is missing`},
		{withResource("res://m.res"), `l.tscn:2:1: the MultiMesh "res://m.res" is not text; save it as .tres`},
		{withResource("res://cut.tres"), "cut.tres:7:10: what starts here is never closed"},
		{besideScenes["loop.tscn"], "loop.tscn:3:1: the scene instances or inherits itself"},
		{
			withResource("res://a/m.tres") + `[ext_resource type="MultiMesh" path="res://b/m.tres" id="n"]
			[node name="More" type="MultiMeshInstance3D" parent="."] multimesh = ExtResource("n")`,
			`l.tscn:6:1: "m.tres" could be both "a/m.tres" and "b/m.tres"`,
		},
	} {
		refused[test[0]] = test[1]
	}
	return refused
}

func TestBrokenScenesAreRefused(t *testing.T) {
	for text, want := range refusedScenes() {
		folder := maps.Clone(besideScenes)
		folder["l.tscn"] = text
		wantRefusal(t, folder.read(t, "l.tscn").err, want)
	}
}

func TestASharedMultiMeshCannotFillTheMemory(t *testing.T) {
	properties := "transform_format = 1\ninstance_count = 1000\nmesh = SubResource(\"box\")\n" +
		"buffer = PackedFloat32Array(0" + strings.Repeat(",0", 11_999) + ")\n"
	var nodes strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&nodes, "[node name=\"%d\" type=\"MultiMeshInstance3D\" parent=\".\"]\n", i)
		nodes.WriteString("multimesh = SubResource(\"m\")\n")
	}
	wantRefusal(t, readText("l.tscn", withBoxes(properties, nodes.String(), ".")).err, "l.tscn:…would give more than")
}

func FuzzGodot(f *testing.F) {
	seed(f, refusedScenes(), godot3, godot4, chests, withResource("m.tres"))
	fuzzScene(f, "l.tscn", besideScenes)
}
