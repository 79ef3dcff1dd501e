package table

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

// layout is a header, and which of its columns has which role.
type layout struct {
	Options
	header    []cell
	separator rune
	column    map[role]int
	// houdini lists the roles that were found by Houdini's names.
	houdini  []role
	fromJSON bool
	// fault is the first thing wrong with the header, should it be the header.
	fault error
}

// unitSuffix is the end of a heading such as "X (m)".
var unitSuffix = regexp.MustCompile(`\s*[(\[]([^()\[\]]*)[)\]]$`)

func newLayout(header []cell, separator rune, options Options) *layout {
	l := &layout{Options: options, header: header, separator: separator, column: map[role]int{}}
	mapped := options.Columns.headings
	for _, r := range slices.Sorted(maps.Keys(mapped)) {
		if mapped[r] != "" {
			l.assignMapped(r, mapped[r])
		}
	}
	taken := slices.Collect(maps.Values(l.column))
	for i, heading := range header {
		r, known := roleOf(unitSuffix.ReplaceAllString(heading.text, ""))
		if _, decided := mapped[r]; known && !decided && !slices.Contains(taken, i) {
			l.assign(r, i)
		}
	}
	if !l.hasPlace() {
		l.assignHoudini(taken)
	}
	return l
}

// assignMapped takes the heading as typed if there is one, and else in any spelling.
func (l *layout) assignMapped(r role, wanted string) {
	for _, spell := range []func(string) string{strings.TrimSpace, fold} {
		for i, heading := range l.header {
			if spell(heading.text) == spell(wanted) {
				l.assign(r, i)
			}
		}
		if l.has(r) {
			return
		}
	}
	l.fault = cmp.Or(l.fault, l.errorf("--map %s=%s names no column; the header has %s", r, wanted, l.headings()))
}

func (l *layout) assign(r role, index int) {
	if first, taken := l.column[r]; taken {
		l.fault = cmp.Or(l.fault, l.header[index].at.Errorf("columns %q and %q could both be %s; rename one, or choose with --map %[3]s=COLUMN",
			l.header[first].text, l.header[index].text, r))
		return
	}
	l.column[r] = index
}

func (l *layout) has(r role) bool {
	_, ok := l.column[r]
	return ok
}

// among returns those of the roles that have a column.
func (l *layout) among(roles ...role) []role {
	return slices.DeleteFunc(roles, func(r role) bool { return !l.has(r) })
}

// ground is the axis that spans the ground together with x.
func (l *layout) ground() role {
	if l.Frame.Axes.Up() == 1 {
		return roleZ
	}
	return roleY
}

func (l *layout) hasPlace() bool {
	return l.has(roleX) && l.has(l.ground()) || l.has(roleLocation) || l.has(roleTransform)
}

// width counts the columns up to the last that has a heading.
func (l *layout) width() int {
	n := len(l.header)
	for n > 0 && l.header[n-1].text == "" {
		n--
	}
	return n
}

func (l *layout) numberedCustom() []role {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.column)), func(r role) bool { return r < roleCustom0 })
}

// isDataTable reports whether Unreal Engine exported the table.
func (l *layout) isDataTable() bool { return l.fromJSON || l.header[0].text == "---" }

// namesRows reports whether a heading is that of a DataTable's own names for its rows.
func (l *layout) namesRows(heading string) bool {
	return heading == "---" || l.fromJSON && heading == "Name"
}

func (l *layout) check() error {
	switch {
	case l.fault != nil:
		return l.fault
	case !l.hasPlace():
		return l.errorf("no columns are called x and %s; the header has %s; "+
			"name them with --map x=COLUMN,y=COLUMN,z=COLUMN, where %s is the height",
			l.ground(), l.headings(), l.height())
	case !l.has(roleMesh) && l.Mesh == "":
		return l.errorf("no column is called mesh; the header has %s; name one with --map mesh=COLUMN, or give all rows one with --mesh", l.headings())
	}
	custom := l.numberedCustom()
	for i, r := range custom {
		if wanted := min(custom[0], roleCustom0+1) + role(i); r != wanted {
			return l.errorAt(r, "comes without %s; number the custom values without gaps", wanted)
		}
	}
	transform := l.among(roleTransform)
	angles, quaternion := l.among(rolePitch, roleYaw, roleRoll), l.among(roleQX, roleQY, roleQZ, roleQW)
	scales := l.among(roleScaleX, roleScaleY, roleScaleZ)
	if len(quaternion)%4 != 0 {
		return l.errorAt(quaternion[0], "is not one of four that make a quaternion; if these are degrees, say which is which with --map pitch=COLUMN,yaw=COLUMN,roll=COLUMN")
	}
	if len(scales)%3 != 0 {
		return l.errorAt(scales[0], "needs scale_x, scale_y and scale_z together; add the others, or leave it out with --map %s=", scales[0])
	}
	return cmp.Or(
		l.checkOnePlace(),
		l.checkOneWay("rotation", angles, quaternion, l.among(roleRotation), transform),
		l.checkOneWay("scale", scales, l.among(roleScale), transform),
		l.checkOneWay("custom values", custom, l.among(roleCustom)),
		l.checkUnits(),
	)
}

// checkOneWay refuses a header that gives one thing in two ways.
func (l *layout) checkOneWay(thing string, ways ...[]role) error {
	ways = slices.DeleteFunc(ways, func(way []role) bool { return len(way) == 0 })
	if len(ways) < 2 {
		return nil
	}
	return l.errorAt(ways[1][0], "gives the %s, and so does %q; remove one, or leave it out with --map %s=",
		thing, l.header[l.column[ways[0][0]]].text, ways[1][0])
}

// checkUnits holds a heading such as "X (m)" to its word.
func (l *layout) checkUnits() error {
	for _, r := range l.among(roleX, roleY, roleZ, roleLocation, rolePitch, roleYaw, roleRoll) {
		match := unitSuffix.FindStringSubmatch(l.header[l.column[r]].text)
		if match == nil || slices.Contains(l.houdini, r) {
			continue
		}
		symbol := strings.ToLower(match[1])
		unit, err := space.ParseUnit(symbol)
		_, mapped := l.Columns.headings[r]
		switch isAngle := r >= rolePitch; {
		case isAngle && !strings.HasPrefix(symbol, "deg") && symbol != "°":
			return l.errorAt(r, "is not in degrees; convert it, and its heading")
		case isAngle:
		case err != nil && !mapped:
			return l.errorAt(r, "has an unknown unit; name the column with --map %s=COLUMN, and its unit with --unit", r)
		case err == nil && unit != l.Frame.Unit:
			return l.errorAt(r, "is in %s, but places are being read as %s; give --unit %[1]s", unit, l.Frame.Unit)
		}
	}
	return nil
}

// unused lists the headings of the columns that nothing is read from.
func (l *layout) unused() []cell {
	used := slices.Collect(maps.Values(l.column))
	var unused []cell
	for i, heading := range l.header {
		if heading.text != "" && !l.namesRows(heading.text) && !slices.Contains(used, i) {
			unused = append(unused, heading)
		}
	}
	return unused
}

func (l *layout) headings() string { return quoteAll(l.header[:l.width()]) }

func quoteAll(cells []cell) string {
	const most = 30
	var quoted []string
	for _, c := range cells[:min(len(cells), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", c.text))
	}
	if len(cells) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}

func (l *layout) errorf(format string, args ...any) error {
	return l.header[0].at.Errorf(format, args...)
}

func (l *layout) errorAt(r role, format string, args ...any) error {
	heading := l.header[l.column[r]]
	return heading.at.Errorf("column %q %s", heading.text, fmt.Sprintf(format, args...))
}
