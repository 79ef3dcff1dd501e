package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

// rowReader reads an instance from a row's cells. It keeps the first error, so
// that its methods can be chained.
type rowReader struct {
	*layout
	numbers       numbers
	customColumns []role
	cells         []cell
	err           error
}

func (r *rowReader) text(of role) string {
	if index, ok := r.column[of]; ok {
		return r.cells[index].text
	}
	return ""
}

func (r *rowReader) fail(of role, err error) {
	if err != nil && r.err == nil {
		index := r.column[of]
		r.err = r.cells[index].at.Errorf("column %q: %v", r.header[index].text, err)
	}
}

// instance is in the file's own units and axes.
func (r *rowReader) instance() *events.Instance {
	instance := &events.Instance{Custom: r.custom(), Id: r.integer(roleSkinnedID), Animation: r.integer(roleAnimation)}
	if r.has(roleTransform) {
		r.transform(instance)
	} else {
		instance.At, instance.Rotation, instance.Scale = r.place(), r.rotation(), r.scale()
	}
	return instance
}

func (r *rowReader) transform(instance *events.Instance) {
	parts, err := parseStruct(r.text(roleTransform), "Rotation", "Translation", "Scale3D")
	if err == nil && parts["translation"] == "" {
		err = errors.New("the transform has no Translation; give it one")
	}
	r.fail(roleTransform, err)
	instance.At = r.placeStruct(roleTransform, parts["translation"])
	if text := parts["rotation"]; text != "" {
		instance.Rotation = r.rotationStruct(roleTransform, text)
	}
	if text := parts["scale3d"]; text != "" {
		instance.Scale = r.narrow(roleTransform, r.structOf(roleTransform, text, "X", "Y", "Z")...)
	}
}

func (r *rowReader) place() []float64 {
	if r.has(roleLocation) {
		return r.placeStruct(roleLocation, r.text(roleLocation))
	}
	return []float64{r.coordinate(roleX, r.number(roleX)), r.coordinate(roleY, r.number(roleY)), r.coordinate(roleZ, r.number(roleZ))}
}

func (r *rowReader) placeStruct(of role, text string) []float64 {
	place := r.structOf(of, text, "X", "Y", "Z")
	for _, v := range place {
		r.coordinate(of, v)
	}
	return place
}

func (r *rowReader) coordinate(of role, v float64) float64 {
	if math.Abs(r.Frame.Unit.Centimetres(v)) > events.MaxCoordinate {
		r.fail(of, fmt.Errorf("%g %s is beyond ±%g cm; check the value and --unit", v, r.Frame.Unit, events.MaxCoordinate))
	}
	return v
}

func (r *rowReader) rotation() []float32 {
	switch {
	case r.filled(roleRotation):
		return r.rotationStruct(roleRotation, r.text(roleRotation))
	case r.filled(roleQX, roleQY, roleQZ, roleQW):
		return r.quaternion(roleQW, r.number(roleQX), r.number(roleQY), r.number(roleQZ), r.number(roleQW))
	case r.filled(rolePitch, roleYaw, roleRoll):
		return r.angles(r.among(rolePitch, roleRoll, roleYaw)[0], r.number(rolePitch), r.number(roleYaw), r.number(roleRoll))
	}
	return nil
}

func (r *rowReader) rotationStruct(of role, text string) []float32 {
	switch lower := strings.ToLower(text); {
	case !strings.Contains(text, "="):
		r.fail(of, fmt.Errorf("%.40q is not of the form (Pitch=…,Yaw=…,Roll=…); for degrees about the vertical, give --map yaw=COLUMN", text))
		return nil
	case strings.Contains(lower, "x"):
		return r.quaternion(of, r.structOf(of, text, "X", "Y", "Z", "W")...)
	}
	names := []string{"Pitch", "Yaw", "Roll"}
	if loggedRotator.MatchString(text) {
		names = []string{"P", "Y", "R"}
	}
	degrees := r.structOf(of, text, names...)
	return r.angles(of, degrees[0], degrees[1], degrees[2])
}

func (r *rowReader) quaternion(of role, q ...float64) []float32 {
	// Wide enough for a quaternion rounded to two digits, and no wider: degrees must not pass.
	const slack = 0.05
	if length := math.Hypot(math.Hypot(q[0], q[1]), math.Hypot(q[2], q[3])); math.Abs(length-1) > slack {
		r.fail(of, fmt.Errorf("the quaternion %g has length %.3g, not 1; no rotation is [0 0 0 1]", q, length))
	}
	return r.narrow(of, q...)
}

func (r *rowReader) angles(of role, pitch, yaw, roll float64) []float32 {
	if r.Frame.Axes == space.ZUpLeft {
		return space.Rotator(pitch, yaw, roll)
	}
	if pitch != 0 || roll != 0 {
		r.fail(of, errors.New("outside Unreal's axes, tools differ on the order and sign of pitch and roll; export a quaternion as qx, qy, qz and qw"))
	}
	return r.Frame.Axes.Yaw(yaw)
}

func (r *rowReader) scale() []float32 {
	switch text := r.text(roleScale); {
	case strings.Contains(text, "="):
		return r.narrow(roleScale, r.structOf(roleScale, text, "X", "Y", "Z")...)
	case text != "":
		uniform := r.float(roleScale)
		return []float32{uniform, uniform, uniform}
	case r.filled(roleScaleX, roleScaleY, roleScaleZ):
		return []float32{r.float(roleScaleX), r.float(roleScaleY), r.float(roleScaleZ)}
	}
	return nil
}

func (r *rowReader) custom() []float32 {
	if text := r.text(roleCustom); strings.HasPrefix(text, "(") {
		values, err := parseList(text)
		r.fail(roleCustom, err)
		return r.narrow(roleCustom, values...)
	} else if text != "" {
		return []float32{r.float(roleCustom)}
	}
	var values []float32
	for i, of := range r.customColumns {
		if !r.filled(r.customColumns[i:]...) {
			break
		}
		values = append(values, r.float(of))
	}
	return values
}

// filled reports whether any of these cells holds something.
func (r *rowReader) filled(roles ...role) bool {
	for _, of := range roles {
		if r.text(of) != "" {
			return true
		}
	}
	return false
}

// number is 0 where the table has no such column. An empty cell is an error.
func (r *rowReader) number(of role) float64 {
	index, ok := r.column[of]
	if !ok {
		return 0
	}
	if r.cells[index].text == "" {
		r.fail(of, errors.New("the cell is empty; give a number, or remove the row"))
		return 0
	}
	v, err := r.numbers.parse(r.cells[index])
	r.fail(of, err)
	return v
}

func (r *rowReader) float(of role) float32 { return r.narrow(of, r.number(of))[0] }

func (r *rowReader) narrow(of role, values ...float64) []float32 {
	var narrowed []float32
	for _, v := range values {
		if math.IsInf(float64(float32(v)), 0) {
			r.fail(of, fmt.Errorf("%g is too large for a 32-bit float; correct it", v))
		}
		narrowed = append(narrowed, float32(v))
	}
	return narrowed
}

func (r *rowReader) integer(of role) *int32 {
	if !r.filled(of) {
		return nil
	}
	v := r.number(of)
	if v != math.Trunc(v) || v < math.MinInt32 || v > math.MaxInt32 {
		r.fail(of, fmt.Errorf("%q is not a whole number of 32 bits; correct it", r.text(of)))
	}
	return new(int32(v))
}

// structOf returns as many numbers as there are names, even if it fails.
func (r *rowReader) structOf(of role, text string, names ...string) []float64 {
	values, err := parseNumbers(text, names...)
	if err != nil {
		r.fail(of, err)
		return make([]float64, len(names))
	}
	return values
}

// errorCell is what a failed formula leaves, such as #N/A or #REF!, in the languages of Excel and in LibreOffice.
var errorCell = regexp.MustCompile(
	`^(#(N/[ABD]|NV|Н/Д|SAKNAS|I/T|YOK|GETTING_DATA)|#[¡¿]?\p{Lu}[\p{Lu}/0]+[!?]|Err:\d{3})$`)

func isErrorCell(text string) bool {
	return (strings.HasPrefix(text, "#") || strings.HasPrefix(text, "Err:")) && errorCell.MatchString(text)
}

// name returns the cell's text, or fallback for an empty cell.
func (r *rowReader) name(of role, fallback string) string {
	text := assetPath(r.text(of))
	if text == "None" && r.isDataTable() {
		text = ""
	}
	if isErrorCell(text) {
		r.fail(of, fmt.Errorf("%q is a spreadsheet's error, not a name; mend the cell's formula, or remove the row",
			text))
	}
	if text != "" {
		if failure, bad := errors.AsType[*events.Error](events.CheckName("", text)); bad {
			r.fail(of, errors.New("the name "+failure.Message))
		}
	}
	return cmp.Or(text, fallback)
}
