package importer_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/app/cli/importer/table"
)

const cleanTable = "x,y,z,mesh\n1200.5,-2,0,Chêne\n3,4.25,5,Pine\n"

const cleanDesign = `{"actors": [{"name": "Foliage", "components": [
	{"name": "Chêne", "mesh": "Chêne", "kind": "foliage", "instances": [{"at": [1200.5, -2, 0]}]},
	{"name": "Pine", "mesh": "Pine", "kind": "foliage", "instances": [{"at": [3, 4.25, 5]}]}]}]}`

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// savings are the ways in which editors save one text.
func savings(t *testing.T, text string) map[string]string {
	t.Helper()
	return map[string]string{
		"clean":                 text,
		"no last line end":      strings.TrimSuffix(text, "\n"),
		"BOM":                   "\ufeff" + text,
		"CRLF":                  strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(text, "\n", "\r"),
		"CRCRLF":                strings.ReplaceAll(text, "\n", "\r\r\n"),
		"blank lines":           "\n" + strings.ReplaceAll(text, "\n", "\n  \n"),
		"DOS end of file":       text + "\x1a",
		"Windows-1252":          encode(t, charmap.Windows1252, text),
		"UTF-16":                encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text),
		"UTF-16, big-endian":    encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), text),
		"UTF-16 without a mark": encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), text),
		"UTF-32":                encode(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), text),
	}
}

func columns(t *testing.T, pairs ...string) table.Columns {
	t.Helper()
	parsed, err := table.ParseColumns(pairs)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestOrdinaryTablesGiveTheCleanDesign(t *testing.T) {
	tables := savings(t, cleanTable)
	maps.Copy(tables, map[string]string{
		"tabs":                "x\ty\tz\tmesh\n1200.5\t-2\t0\tChêne\n3\t4.25\t5\tPine\n",
		"decimal commas":      "x;y;z;mesh\n1200,5;-2;0;Chêne\n3;4,25;5;Pine\n",
		"quoted commas":       "x,y,z,mesh\n\"1200,5\",-2,0,Chêne\n3,\"4,25\",5,Pine\n",
		"a sep= line":         "sep=:\nx:y:z:mesh\n1200.5:-2:0:Chêne\n3:4.25:5:Pine\n",
		"thousands":           "x;y;z;mesh\n1.200,50;-2;0;Chêne\n3;4,250;5;Pine\n",
		"typographer's marks": "x;y;z;mesh\n1\u202f200,5;\u22122;0;Chêne\n3;4,25;5;Pine\n",
		"exponents and signs": "x,y,z,mesh\n1.2005E+03,-2.,-0.000,Chêne\n+3,425e-2,5,Pine\n",
		"case and order":      "MESH,Z,Location.Y,Pos X\nChêne,0,-2,1200.5\nPine,5,4.25,3\n",
		"padding":             " x , y , z , mesh \n 1200.5\t, -2 ,0, \"Chêne\" \n3,4.25,5,\u00a0Pine\n",
		"empty rows, columns": ",,,,,\n,x,y,z,mesh,\n,1200.5,-2,0,Chêne,\n,,,,,\n,3,4.25,5,Pine,,\n",
		"titles":              "The \"north\" wood; 2030\n\"x, y in cm\n\n" + cleanTable,
		"other columns":       "id,x,y,z,mesh,note\n7,1200.5,-2,0,Chêne,12\" pot\n8,3,4.25,5,Pine,\"two\nlines, \"\"quoted\"\"\"\n",
		"joined exports":      "x,y,z,mesh\n1200.5,-2,0,Chêne\n\ufeffx,y,z,mesh\n3,4.25,5,Pine\n",
		"units in headings":   "X (cm),Y (cm),Z [cm],mesh\n1200.5,-2,0,Chêne\n3,4.25,5,Pine\n",
		"a DataTable":         "---,Location,Mesh\nA,\"(X=1200.500000,Y=-2.000000,Z=-0.000000)\",Chêne\nB,X=3 Y=4.250 Z=5,Pine\n",
	})
	for name, text := range tables {
		t.Run(name, func(t *testing.T) {
			design, err := importer.Design(file("t.csv", text), importer.Options{})
			wantMessage(t, design, err, cleanDesign)
		})
	}
}

func TestColumnsBecomeInstances(t *testing.T) {
	const h = 0.70710678 // The sine of an eighth of a turn.
	metres, _ := space.ParseUnit("m")
	for _, test := range []struct {
		name, text string
		options    importer.Options
		want       string
	}{
		{"no z", "x,y\n1,2", importer.Options{}, `{"at": [1, 2, 0]}`},
		{"mapped", "x,UTM.X,utm.y,z\n9,1,2,9", importer.Options{Columns: columns(t, "x=UTM.X", "y=UTM.Y", "z=")}, `{"at": [1, 2, 0]}`},
		{"metres", "x,y\n1.5,2", importer.Options{Frame: space.Frame{Unit: metres}}, `{"at": [150, 200, 0]}`},
		{"three decimals", "x,y\n1.234,2", importer.Options{}, `{"at": [1.234, 2, 0]}`},
		{"three decimals and semicolons", "x;y\n1,234;2", importer.Options{}, `{"at": [1.234, 2, 0]}`},
		{"a named decimal mark", "x;y\n1.234;2,5", importer.Options{Decimal: table.Comma}, `{"at": [1234, 2.5, 0]}`},
		{"yaw", "x,y,yaw\n1,2,90", importer.Options{}, fmt.Sprintf(`{"at": [1, 2, 0], "rotation": [0, 0, %g, %[1]g]}`, h)},
		{"a quaternion", "x,y,qw,qx,qy,qz\n1,2,0,1,0,0", importer.Options{}, `{"at": [1, 2, 0], "rotation": [1, 0, 0, 0]}`},
		{"empty options", "x,y,yaw,scale,custom_0\n1,2,,,", importer.Options{}, `{"at": [1, 2, 0]}`},
		{"one scale", "x,y,scale\n1,2,3", importer.Options{}, `{"at": [1, 2, 0], "scale": [3, 3, 3]}`},
		{"custom from 1", "x,y,Custom 2,Custom 1,Custom 3\n1,2,4,3,", importer.Options{}, `{"at": [1, 2, 0], "custom": [3, 4]}`},
		{"skinned", "x,y,skinned_id,animation\n1,2,0,4", importer.Options{}, `{"at": [1, 2, 0], "id": 0, "animation": 4}`},
		{
			"structs", "---;Location;Rotation;Scale;CustomData\nA;(X=1,Y=2,Z=3);(Pitch=90,Yaw=0,Roll=0);(X=1,Y=2,Z=3);(0.5,1)", importer.Options{},
			fmt.Sprintf(`{"at": [1, 2, 3], "rotation": [0, -%g, 0, %[1]g], "scale": [1, 2, 3], "custom": [0.5, 1]}`, h),
		},
		{
			"a transform", "---,Transform\nA,\"(Rotation=(X=0,Y=0,Z=1,W=0),Translation=(X=1,Y=2,Z=3),Scale3D=(X=4,Y=5,Z=6))\"", importer.Options{},
			`{"at": [1, 2, 3], "rotation": [0, 0, 1, 0], "scale": [4, 5, 6]}`,
		},
		{
			"y up", "x,z,yaw,sx,sy,sz\n1,3,90,4,5,6", importer.Options{Frame: space.Frame{Axes: space.YUpRight}},
			fmt.Sprintf(`{"at": [1, 3, 0], "rotation": [0, 0, -%g, %[1]g], "scale": [4, 6, 5]}`, h),
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.options.Mesh = "Pine"
			design, err := importer.Design(file("t.csv", test.text), test.options)
			if err != nil {
				t.Fatal(err)
			}
			wantMessage(t, design.Actors[0].Components[0].Instances[0], nil, test.want, cmpopts.EquateApprox(0, 1e-7))
		})
	}
}

func TestRowsGatherIntoComponents(t *testing.T) {
	design, err := importer.Design(file("t.csv", `---,x,y,mesh,actor,component,component_kind
a,1,0,StaticMesh'/Game/Oak.Oak',,,
b,2,0,None,Camp,Logs,static
c,3,0,"/Script/Engine.StaticMesh'""/Game/Oak.Oak""'",,,
`), importer.Options{Mesh: "Log"})
	wantMessage(t, design, err, `{"actors": [
		{"name": "Foliage", "components": [{"name": "/Game/Oak.Oak", "mesh": "/Game/Oak.Oak", "kind": "foliage",
			"instances": [{"at": [1, 0, 0]}, {"at": [3, 0, 0]}]}]},
		{"name": "Camp", "components": [{"name": "Logs", "mesh": "Log", "kind": "static", "instances": [{"at": [2, 0, 0]}]}]}]}`)
}

func TestWhatIsLeftUnreadIsNoted(t *testing.T) {
	var notes []string
	in := file("t.csv", "A wood\nx,y,mesh,height\n1,2,Ch\xeane,3\n1,2,ch\xeane,3\n")
	in.Note = func(text string) { notes = append(notes, text) }
	if _, err := importer.Design(in, importer.Options{Mesh: "Pine"}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{
		"the text above the header on line 2 was not read",
		`columns not read: "height"`,
		"the table has a column of meshes, so --mesh only fills its empty cells",
		`"Ch\u00eane" and "ch\u00eane" look alike, but are two names`,
		"the text is not UTF-8, and was read as Windows-1252",
	}, notes); diff != "" {
		t.Error(diff)
	}
}

// refusedTables maps a table to its error.
var refusedTables = map[string]string{
	"":                                     "t.csv: there is no header",
	"PK\x03\x04…":                          "t.csv: this is a workbook",
	"x,y,mesh\n":                           "t.csv:1:1: the header has no rows",
	"Wood\neast,north,mesh\n1,2,A":         `t.csv:2:1: no columns are called x and y; the header has "east", "north", "mesh"; …--map`,
	"x,y\n1,2":                             "t.csv:1:1: no column is called mesh…--mesh",
	"x,y,X,mesh\n1,2,3,A":                  `t.csv:1:5: columns "x" and "X" could both be x`,
	"x (m),y (m),mesh\n1,2,A":              `t.csv:1:1: column "x (m)" is in m…--unit m`,
	"x,y,z (px),mesh\n1,2,3,A":             `t.csv:1:5: column "z (px)" has an unknown unit`,
	"x,y,yaw (rad),mesh\n1,2,3,A":          `t.csv:1:5: column "yaw (rad)" is not in degrees`,
	"x,y,location,mesh\n1,2,3,A":           `t.csv:1:5: column "location" gives the place, and so does "x"`,
	"x,y,mesh,rot_x,rot_y,rot_z\n":         `t.csv:1:10: column "rot_x" is not one of four…--map pitch=`,
	"x,y,mesh,scale_z\n":                   `t.csv:1:10: column "scale_z" needs scale_x`,
	"x,y,mesh,custom0,custom2\n":           `t.csv:1:18: column "custom2" comes without custom_1`,
	"1,2,A\nx,y,mesh\n3,4,A":               "t.csv:1:1: this row stands above the header on line 2",
	"x,y,mesh\r\n\r\n1,two,A":              `t.csv:3:3: column "y": "two" is not a number`,
	"x,y,mesh\n1,NaN,A":                    `t.csv:2:3: column "y": "NaN" is not a number`,
	"x,y,mesh\n1,0x10,A":                   `t.csv:2:3: column "y": "0x10" is not a number`,
	"x,y,mesh\n1,1e999,A":                  `t.csv:2:3: column "y": "1e999" is not a number`,
	"x,y,mesh\n1,2e13,A":                   `t.csv:2:3: column "y": 2e+13 cm is beyond`,
	"x,y,z,mesh\n1,2,,A":                   `t.csv:2:5: column "z": the cell is empty`,
	"x,y,mesh\n1,2,":                       `t.csv:2:5: column "mesh": the row has no mesh`,
	"x,y,mesh\n1,2,A\x07":                  `t.csv:2:5: column "mesh": the name "A\a" holds a control character`,
	"x,y,mesh\n1,2":                        "t.csv:2:3: the row ends after 2 of the header's 3 columns",
	"x,y,mesh\n1,5,2,A":                    `t.csv:2:7: "A" lies beyond the header's 3 columns`,
	"x,y,mesh\n1,2,\"A\n3,4,B":             "t.csv:2:5: this quote is never closed",
	"x,y,mesh\n1,2,\"A\"B":                 "t.csv:2:5: text follows this cell's closing quote",
	"x,y,mesh,n\n1,2,A,\"a\n3,4,B,b\"":     "t.csv:2:7: this quote runs on over what looks like another row",
	"x;y;mesh\n1,5;2.5;A":                  `t.csv:2:5: column "y": "2.5" is written for a decimal point, but "1,5" on line 2 for a comma`,
	"x;y;mesh\n1.234;2;A":                  `t.csv:2:1: the mark in "1.234" may start…--decimal`,
	"x\ty\tmesh\n1,234\t2\tA":              `t.csv:2:1: the mark in "1,234" may start`,
	"x;y;mesh\n1,234;2.5;A":                `t.csv:2:1: the mark in "1,234" may start`,
	"x,y,mesh\n1,2,é\n1,2,\xe9":            "t.csv:3:5: the file mixes UTF-8 with another encoding",
	"x,y,mesh\n1,2,A\x00\x00":              "t.csv:2:6: a zero byte",
	"\xff\xfex\x00,\x00y":                  "t.csv:1:3: a damaged character",
	"x,y,mesh,component\n1,2,A,C\n1,2,B,C": `t.csv:3:5: column "mesh": component "C" shows "B" here but "A" on line 2`,
	"x,y,mesh,component_kind\n1,2,A,oak":   `t.csv:2:7: column "component_kind": "oak" is not a kind`,
	"x,y,mesh,qx,qy,qz,qw\n1,2,A,0,0,90,1": `t.csv:2:14: column "qw": the quaternion [0 0 90 1] has length 90`,
	"x,y,mesh,rotation\n1,2,A,90":          `t.csv:2:7: column "rotation": …--map yaw=`,
	"x,y,mesh,scale\n1,2,A,1e39":           `t.csv:2:7: column "scale": 1e+39 is too large`,
	"x,y,mesh,custom0,custom1\n1,2,A,,1":   `t.csv:2:7: column "custom0": the cell is empty`,
	"x,y,mesh,custom\n1,2,A,(1 200)":       `t.csv:2:7: column "custom": "1 200" is not a number`,
	"x,y,mesh,skinned_id\n1,2,A,1.5":       `t.csv:2:7: column "skinned_id": "1.5" is not a whole number`,
	"mesh;location\nA;(X=1,Y=2)":           `t.csv:2:3: column "location": "(X=1,Y=2)" lacks Z`,
	"mesh;location\nA;(X=1,5,Y=2,Z=3)":     `t.csv:2:3: column "location": …is not of the form`,
	"mesh;location\nA;(X=1,X=2,Y=2,Z=3)":   `t.csv:2:3: column "location": X is given twice`,
	"mesh;transform\nA;(Scale3D=(X=1))":    `t.csv:2:3: column "transform": the transform has no Translation`,
}

func TestBrokenOrAmbiguousTablesAreRefused(t *testing.T) {
	for text, want := range refusedTables {
		_, err := importer.Design(file("t.csv", text), importer.Options{})
		wantRefusal(t, err, want)
	}
	_, err := importer.Design(file("t.csv", cleanTable), importer.Options{Columns: columns(t, "z=height")})
	wantRefusal(t, err, "t.csv:1:1: --map z=height names no column")
	_, err = importer.Design(file("t.csv", "x,z,pitch,mesh\n1,2,3,A"), importer.Options{Frame: space.Frame{Axes: space.YUpLeft}})
	wantRefusal(t, err, `t.csv:2:5: column "pitch": …export a quaternion`)
}

func TestAFailedReadIsNotTakenForTheEnd(t *testing.T) {
	failure := errors.New("the disk is gone")
	in := importer.File{Name: "t.csv", Content: io.MultiReader(strings.NewReader(cleanTable), iotest.ErrReader(failure))}
	if design, err := importer.Design(in, importer.Options{}); design != nil || !errors.Is(err, failure) {
		t.Errorf("got %v and %v", design, err)
	}
}
