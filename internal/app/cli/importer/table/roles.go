package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
)

// role is what a column means.
type role int

const (
	roleX role = iota
	roleY
	roleZ
	roleLocation
	roleTransform
	roleMesh
	roleActor
	roleComponent
	roleActorClass
	roleComponentKind
	rolePitch
	roleYaw
	roleRoll
	roleQX
	roleQY
	roleQZ
	roleQW
	roleRotation
	roleScale
	roleScaleX
	roleScaleY
	roleScaleZ
	roleSkinnedID
	roleAnimation
	roleCustom
	// roleCustom0 plus n is the column custom_n, which may count from 0 or from 1.
	roleCustom0
)

// headings lists what a role's column may be called. The first is the role's own name.
var headings = [roleCustom0][]string{
	roleX:             {"x", "pos_x", "position_x", "loc_x", "location_x", "translation_x"},
	roleY:             {"y", "pos_y", "position_y", "loc_y", "location_y", "translation_y"},
	roleZ:             {"z", "pos_z", "position_z", "loc_z", "location_z", "translation_z"},
	roleLocation:      {"location", "position", "translation"},
	roleTransform:     {"transform"},
	roleMesh:          {"mesh", "static_mesh"},
	roleActor:         {"actor"},
	roleComponent:     {"component"},
	roleActorClass:    {"actor_class"},
	roleComponentKind: {"component_kind"},
	rolePitch:         {"pitch", "rot_pitch", "rotation_pitch"},
	roleYaw:           {"yaw", "rot_yaw", "rotation_yaw"},
	roleRoll:          {"roll", "rot_roll", "rotation_roll"},
	roleQX:            {"qx", "quat_x", "rot_x", "rotation_x"},
	roleQY:            {"qy", "quat_y", "rot_y", "rotation_y"},
	roleQZ:            {"qz", "quat_z", "rot_z", "rotation_z"},
	roleQW:            {"qw", "quat_w", "rot_w", "rotation_w"},
	roleRotation:      {"rotation", "rotator"},
	roleScale:         {"scale", "scale3d"},
	roleScaleX:        {"scale_x", "sx"},
	roleScaleY:        {"scale_y", "sy"},
	roleScaleZ:        {"scale_z", "sz"},
	roleSkinnedID:     {"skinned_id"},
	roleAnimation:     {"animation"},
	roleCustom:        {"custom", "custom_data"},
}

func (r role) String() string {
	if r >= roleCustom0 {
		return "custom_" + strconv.Itoa(int(r-roleCustom0))
	}
	return headings[r][0]
}

var (
	punctuation    = strings.NewReplacer(" ", "", "\u00a0", "", "\n", "", "_", "", ".", "", "-", "")
	numberedCustom = regexp.MustCompile(`^custom(?:data)?(\d+)$`)
)

// fold makes "Location.X", "location_x" and "LocationX" one heading.
func fold(heading string) string {
	return punctuation.Replace(strings.ToLower(heading))
}

var rolesByHeading = func() map[string]role {
	roles := map[string]role{}
	for r, list := range headings {
		for _, heading := range list {
			roles[fold(heading)] = role(r)
		}
	}
	return roles
}()

func roleOf(heading string) (role, bool) {
	if match := numberedCustom.FindStringSubmatch(fold(heading)); match != nil {
		n, err := strconv.Atoi(match[1])
		return roleCustom0 + role(n), err == nil && n <= events.MaxCustomValues
	}
	r, ok := rolesByHeading[fold(heading)]
	return r, ok
}

// Columns says which column has which role, where the headings don't.
type Columns struct {
	headings map[role]string
}

// ParseColumns reads pairs such as "x=UTM.X". A role without a heading, as in
// "z=", is read from no column.
func ParseColumns(pairs []string) (Columns, error) {
	columns := Columns{map[role]string{}}
	for _, pair := range pairs {
		name, heading, paired := strings.Cut(pair, "=")
		r, known := roleOf(name)
		if !paired {
			return Columns{}, fmt.Errorf("%q is not a pair such as x=Easting; for a level's map, use --in-map", pair)
		}
		if !known {
			var all []string
			for r := range roleCustom0 + 1 {
				all = append(all, r.String())
			}
			return Columns{}, fmt.Errorf("%q is not something that a column can give: use %s, …", name, strings.Join(all, ", "))
		}
		if _, twice := columns.headings[r]; twice {
			return Columns{}, fmt.Errorf("%s is given two columns; keep one", r)
		}
		columns.headings[r] = strings.TrimSpace(heading)
	}
	return columns, nil
}
