package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// houdiniRoles are Houdini's point attributes, as its CSV export and its geometry spreadsheet head them.
var houdiniRoles = func() map[string]role {
	roles := map[string]role{"pscale": roleScale}
	for attribute, parts := range map[string][]role{
		"p":      {roleX, roleY, roleZ},
		"orient": {roleQX, roleQY, roleQZ, roleQW},
	} {
		for i, r := range parts {
			roles[fmt.Sprintf("%s%c", attribute, "xyzw"[i])] = r
			roles[fmt.Sprintf("%s[%c]", attribute, "xyzw"[i])] = r
			roles[fmt.Sprintf("%s[%d]", attribute, i)] = r
		}
	}
	return roles
}()

// assignHoudini is only for a header that has no other place: beside x and y, px and py may be anything.
func (l *layout) assignHoudini(taken []int) {
	named := l.among(roleX, roleY, roleZ, roleScale, roleQX, roleQY, roleQZ, roleQW)
	for i, heading := range l.header {
		r, known := houdiniRoles[fold(heading.text)]
		_, decided := l.Columns.headings[r]
		if known && !decided && !slices.Contains(named, r) && !slices.Contains(taken, i) {
			l.assign(r, i)
			l.houdini = append(l.houdini, r)
		}
	}
}

// height is the axis that points up.
func (l *layout) height() role { return roleX + role(l.Frame.Axes.Up()) }

var elevation = regexp.MustCompile(`^(elev(ation)?|alt(itude)?)$`)

// heightNotes warn of a level that comes out flat, or on its side, although the table seems to have its heights.
func (l *layout) heightNotes() []string {
	if slices.Contains(l.houdini, roleZ) && l.height() == roleZ {
		return []string{"these are Houdini's columns, and were read with z up; " +
			"if the points are still in Houdini's own space, give --up y --unit m"}
	}
	_, decided := l.Columns.headings[l.height()]
	if decided || !l.has(roleX) || l.has(l.height()) {
		return nil
	}
	besideX := strings.ReplaceAll(fold(l.header[l.column[roleX]].text), "x", l.height().String())
	for _, heading := range l.unused() {
		name := fold(unitSuffix.ReplaceAllString(heading.text, ""))
		if fold(heading.text) == besideX || elevation.MatchString(name) {
			const note = "every height is 0; if column %.40[1]q holds them, add --map %[2]s=%.40[1]q"
			return []string{fmt.Sprintf(note, heading.text, l.height())}
		}
	}
	return nil
}

// checkOnePlace refuses a header that gives the place in two ways. Its remedy keeps the way that has the heights.
func (l *layout) checkOnePlace() error {
	coordinates := l.among(roleX, roleY, roleZ)
	structs := l.among(roleLocation, roleTransform)
	if len(coordinates) == 0 || len(coordinates) == 3 || len(structs) == 0 {
		return l.checkOneWay("place", coordinates, l.among(roleLocation), l.among(roleTransform))
	}
	var leftOut []string
	for _, r := range coordinates {
		leftOut = append(leftOut, r.String()+"=")
	}
	return l.errorAt(structs[0], "gives the place, and so does %q, in part; leave the part out with --map %s",
		l.header[l.column[coordinates[0]]].text, strings.Join(leftOut, ","))
}
