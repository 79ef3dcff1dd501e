package settings

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

const defaultMatchTolerance = 1

// Instances are instance settings with their defaults filled in.
type Instances struct {
	// Given may be nil.
	Given  *events.InstanceSettings
	Source Source
}

// Mode says what is kept of a component.
func (s Instances) Mode() events.Mode_Value { return cmp.Or(s.Given.GetMode(), events.Mode_changes) }

// Components says which kinds of component are taken.
func (s Instances) Components() events.Components_Value {
	return cmp.Or(s.Given.GetComponents(), events.Components_every)
}

// SavesCustomData is false if custom values make no record (S5).
func (s Instances) SavesCustomData() bool {
	return s.Given == nil || On(s.Given.SaveCustomData)
}

// KeepsUnmatched is false if a save drops records that apply to nothing (U2, U3).
func (s Instances) KeepsUnmatched() bool { return s.Given == nil || On(s.Given.KeepUnmatched) }

// On reads a switch that is on by default.
func On(flag *bool) bool { return flag == nil || *flag }

// Tolerance is how far, in centimetres, a place may be from the design's.
func (s Instances) Tolerance() float64 {
	return cmp.Or(s.Given.GetMatchTolerance(), defaultMatchTolerance)
}

// Reach is the tolerance, with that for heights (U1).
func (s Instances) Reach() geom.Reach {
	return geom.Reach{Distance: s.Tolerance(), Height: s.Given.GetHeightTolerance()}
}

// RegrowAfter returns the seconds until a removed instance of mesh is due, or 0 for never (G1).
func (s Instances) RegrowAfter(mesh string) float64 {
	if own, ok := s.Given.GetRegrowAfterPerMesh()[mesh]; ok {
		return own
	}
	return s.Given.GetRegrowAfter()
}

// RestoreAfter returns the seconds until a changed instance of mesh is due, or 0 for never (X5).
func (s Instances) RestoreAfter(mesh string) float64 {
	if own, ok := s.Given.GetRestoreAfterPerMesh()[mesh]; ok {
		return own
	}
	return s.Given.GetRestoreAfter()
}

var neverSaved = map[events.ComponentKind_Value]string{
	events.ComponentKind_landscape_grass: "landscape grass is built again as the view moves; paint what players change as foliage",
	events.ComponentKind_hlod:            "HLOD instances are copies of other actors'; change the originals",
	events.ComponentKind_gpu_only:        "its instances exist only on the GPU; keep them on the CPU too",
	events.ComponentKind_crowd:           "it only shows a crowd's entities; save the entities instead",
	events.ComponentKind_pooled:          "pooled geometry renders other components' pieces; save those instead",
}

// WhyNotTaken says why the settings leave out a component, with the remedy, or
// returns "". mesh is empty, and kind unspecified, where they aren't known.
func (s Instances) WhyNotTaken(described *events.Actor, kind events.ComponentKind_Value, mesh string) string {
	switch meshes := s.Given.GetMeshes(); {
	case kind > events.ComponentKind_pcg:
		return neverSaved[kind]
	case described.GetPlayerPawn():
		return "a player's pawn is made again with its own components; put the instances on another actor"
	case s.Mode() == events.Mode_off:
		return "the mode is off; set it to changes or whole_list"
	case s.Components() == events.Components_foliage_and_pcg && kind != events.ComponentKind_foliage && kind != events.ComponentKind_pcg:
		return "components is foliage_and_pcg, and it is neither; set components to every"
	case len(meshes) > 0 && mesh != "" && !slices.Contains(meshes, mesh):
		return "its mesh isn't listed under meshes; list it"
	default:
		return ""
	}
}
