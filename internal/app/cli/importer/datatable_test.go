package importer_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

const dataTableJSON = `[
	{"Name": "A", "Mesh": "/Script/Engine.StaticMesh'/Game/Chêne.Chêne'", "Custom": [0.5, 1], "Transform": {
		"Rotation": {"X": 0, "Y": 0, "Z": 0.6, "W": 0.8},
		"Translation": {"X": 1.234, "Y": -2e1, "Z": 3}, "Scale3D": {"X": 1, "Y": 1, "Z": 2}}},
	{"Transform": "(Translation=(X=4,Y=5,Z=6))", "Name": "B", "Mesh": "None", "Actor": "Camp", "Custom": null}
]`

const dataTableCSV = `---,Mesh,Custom,Actor,Transform
A,/Game/Chêne.Chêne,"(0.5,1)",,"(Rotation=(X=0,Y=0,Z=0.6,W=0.8),Translation=(X=1.234,Y=-20,Z=3),Scale3D=(X=1,Y=1,Z=2))"
B,None,,Camp,"(Translation=(X=4,Y=5,Z=6))"
`

func TestADataTableAsJSONGivesTheDesignOfItsCSV(t *testing.T) {
	options := importer.Options{Mesh: "Log"}
	want := readFile(file("t.csv", dataTableCSV), options)
	for name, text := range savings(t, dataTableJSON) {
		got := readFile(file("t.json", text), options)
		if got.err != nil || want.err != nil || !proto.Equal(got.design, want.design) {
			t.Errorf("%s: got %v and %v, want %v and %v", name, got.design, got.err, want.design, want.err)
		}
	}
	readText("stdin", `[{"Name": "A", "Mesh": "M", "x": 1, "y": 2, "Tint": {"R": [1]}}]`).
		wantNote(t, "columns not read: \"Tint\"\n")
}

var refusedDataTables = map[string]string{
	`[1]`:                               `t.json:1:2: expected "{", found "1"`,
	`[{"Location": {"X": NaN}}]`:        "t.json:1:15: …a NaN or an infinity",
	`[{"x": 1, "x": 2}]`:                `t.json:1:11: "x" is given twice`,
	`[{"Location": {"X": 1`:             "t.json:1:15: what starts here is never closed",
	`[{"Location": {"X" 1}}]`:           `t.json:1:15: the value of "Location" is malformed`,
	`[{"Name": "A", "East": 1}]`:        "t.json:1:3: no columns are called x and y",
	`[{"mesh":"A","x":1,"y":2},{}]`:     `t.json:1:27: column "x": the cell is empty`,
	`[{"mesh":"A","location":{"X":1}}]`: `t.json:1:25: column "location": "(X=1)" lacks Y`,
}

func TestBrokenDataTablesAreRefused(t *testing.T) {
	for text, want := range refusedDataTables {
		wantRefusal(t, readText("t.json", text).err, want)
	}
}

func FuzzDataTable(f *testing.F) {
	seed(f, refusedDataTables, dataTableJSON)
	f.Fuzz(func(t *testing.T, text string) {
		r := readFile(file("t.json", text), importer.Options{Mesh: "Log"})
		if accepted(t, r.err) && r.design.Check() != nil {
			t.Fatalf("the service would refuse %v", r.design)
		}
	})
}

func TestHoudinisColumns(t *testing.T) {
	for _, header := range []string{"Px,Py,Pz", "P.x,P.y,P.z", "P[x],P[y],P[z]", "P[0],P[1],P[2]"} {
		r := readText("t.csv", header+",mesh\n1,2,3,Pine")
		r.wantInstances(t, `{"at": [1, 2, 3]}`)
		r.wantNote(t, "give --up y --unit m")
	}
	const points = "Px,Py,Pz,pscale,orientx,orienty,orientz,orientw,mesh\n1,2,3,2,0,0.70710678,0,0.70710678,Pine"
	r := readFile(file("t.csv", points), importer.Options{Frame: space.Frame{Unit: space.Metre, Axes: space.YUpRight}})
	r.wantInstances(t, `{"at": [100, 300, 200], "scale": [2, 2, 2], `+turned+`}`)
	r.wantNote(t, "")
	// Beside another place, they stay the unread columns that they were.
	readText("t.csv", "x,y,px,py,pz,pscale,mesh\n1,2,7,8,9,3,Pine").wantInstances(t, `{"at": [1, 2, 0]}`)
}

func TestTheLoggedRotator(t *testing.T) {
	long := readText("t.csv", "x;y;mesh;rotation\n1;2;A;(Pitch=10,Yaw=20,Roll=30)")
	logged := readText("t.csv", "x;y;mesh;rotation\n1;2;A;P=10.000000 Y=20.000000 R=30.000000")
	if logged.err != nil || !proto.Equal(logged.design, long.design) {
		t.Errorf("got %v and %v, want %v", logged.design, logged.err, long.design)
	}
}

func TestNoHintLosesTheHeights(t *testing.T) {
	wantRefusal(t, readText("t.csv", "e,n,h,mesh\n1,2,3,A").err, "t.csv:1:1: …--map x=COLUMN,y=COLUMN,z=COLUMN")
	wantRefusal(t, readText("t.csv", "x,y,location,mesh\n").err, "t.csv:1:5: …with --map x=,y=")
	const text = "Px,Py,Pz,mesh\n1,2,3,A"
	readFile(file("t.csv", text), importer.Options{Columns: columns(t, "x=Px", "y=Py")}).
		wantNote(t, `every height is 0; if column "Pz" holds them, add --map z="Pz"`)
	readText("t.csv", "x,y,Elevation (m),mesh\n1,2,3,A").wantNote(t, `if column "Elevation (m)" holds them`)
}

func TestASpreadsheetsErrorIsNoName(t *testing.T) {
	for _, cell := range []string{"#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#¡VALOR!", "Err:502"} {
		r := readText("t.csv", "x,y,mesh\n1,2,NA\n1,2,#7\n1,2,"+cell)
		wantRefusal(t, r.err, `t.csv:4:5: column "mesh": "`+cell+`" is a spreadsheet's error`)
	}
}
