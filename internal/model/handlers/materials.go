package handlers

import (
	"cmp"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Materials keep what differs in each slot of a mesh or decal, and a mesh's custom primitive data (E3, E4).
func init() {
	register(handler[*events.MaterialState]{
		kind: events.HandlerKind_materials,
		defaults: &events.MaterialsHandler{
			Timing: events.ApplyTiming_after_begin_play, SaveParameters: new(true), SaveParent: new(true), SaveCustomData: new(true),
		},
		early:        true,
		event:        kinds.MaterialChanged,
		admit:        admitMaterials,
		keep:         keepMaterials,
		prune:        pruneMaterials,
		dropDesigned: dropDesignedMaterials,
		show:         showMaterials,
		survey:       surveyMaterials,
	})
}

const tooMany = "%s has more than %d %s, and keeps only the first; narrow the materials handler, or use fewer"

func admitMaterials(a *Actor, e *events.MaterialState) {
	target, before := find(a.targets.Materials, e.Component), recordOf(a.State.Materials, e.Component)
	if before == nil && len(a.State.Materials) >= events.MaxMaterialComponents {
		a.refuse(events.TooMany, tooMany, "it", events.MaxMaterialComponents, "meshes and decals that differ")
		return
	}
	a.applySwitches(e)
	if !geom.Finite(e.CustomData...) {
		a.skipped("the custom_data of %q was skipped, since it holds a NaN or an infinity; look for a division by zero", e.Component)
		e.CustomData = nil
	} else if len(e.CustomData) > events.MaxPrimitiveData {
		a.note(events.TooMany, tooMany, e.Component, events.MaxPrimitiveData, "values of custom_data")
		e.CustomData = e.CustomData[:events.MaxPrimitiveData]
	}
	count := len(before.GetSlots())
	e.Slots = slices.DeleteFunc(e.Slots, func(slot *events.MaterialSlot) bool {
		designed, kept := find(target.Slots, slot.GetName()), find(before.GetSlots(), slot.GetName())
		if designed == nil {
			a.missing("the slot %q of %q", slot.GetName(), e.Component)
			return true
		}
		a.admitParameters(e.Component, slot, begunFrom(kept, slot, designed), designed)
		switch differs := !isBare(mergedSlot(kept, slot, designed)); {
		case kept == nil && differs && count >= events.MaxMaterialSlots:
			a.note(events.TooMany, tooMany, e.Component, events.MaxMaterialSlots, "slots that differ")
			return true
		case kept == nil && differs:
			count++
		case kept != nil && !differs:
			count--
		}
		return isBare(slot)
	})
}

// applySwitches takes out of an event or a record what the settings don't save.
func (a *Actor) applySwitches(m *events.MaterialState) {
	given := a.settings.Materials
	if !a.saves("save_custom_data", given.GetSaveCustomData(), len(m.CustomData) > 0) {
		m.CustomData = nil
	}
	for _, slot := range m.Slots {
		if !a.saves("save_parent", given.GetSaveParent(), slot.Parent != "") {
			slot.Parent = ""
		}
		slot.Parameters = slices.DeleteFunc(slot.Parameters, func(p *events.Parameter) bool {
			return !a.saves("save_parameters", given.GetSaveParameters(), true) ||
				!a.saves("parameter_names", len(given.ParameterNames) == 0 || slices.Contains(given.ParameterNames, p.Name), true)
		})
	}
}

func isBare(slot *events.MaterialSlot) bool {
	return slot.Parent == "" && len(slot.Parameters) == 0 && !slot.AsDesigned
}

// begunFrom returns the record to which an event's parameters are added. kept may be nil.
func begunFrom(kept, change, designed *events.MaterialSlot) *events.MaterialSlot {
	slot := &events.MaterialSlot{Name: change.Name}
	if !change.AsDesigned && (change.Parent == "" || change.Parent == cmp.Or(kept.GetParent(), designed.Parent)) {
		slot.Parent, slot.Parameters = kept.GetParent(), slices.Clone(kept.GetParameters())
	}
	if change.Parent != "" {
		if slot.Parent = change.Parent; change.Parent == designed.Parent {
			slot.Parent = ""
		}
	}
	return slot
}

// setParameter reports whether a slot's record has grown. The design says nothing of a material that play chose.
func setParameter(slot, designed *events.MaterialSlot, p *events.Parameter) bool {
	i := slices.IndexFunc(slot.Parameters, func(o *events.Parameter) bool { return o.Name == p.Name })
	switch asDesigned := p.Type() == "" || slot.Parent == "" && proto.Equal(p, find(designed.Parameters, p.Name)); {
	case asDesigned && i >= 0:
		slot.Parameters = slices.Delete(slot.Parameters, i, i+1)
	case i >= 0:
		slot.Parameters[i] = p
	case !asDesigned:
		slot.Parameters = append(slot.Parameters, p)
		return true
	}
	return false
}

func mergedSlot(kept, change, designed *events.MaterialSlot) *events.MaterialSlot {
	slot := begunFrom(kept, change, designed)
	for _, p := range change.Parameters {
		setParameter(slot, designed, p)
	}
	return slot
}

func (a *Actor) admitParameters(component string, change, result, designed *events.MaterialSlot) {
	change.Parameters = slices.DeleteFunc(change.Parameters, func(p *events.Parameter) bool {
		if !a.isSound(p) || p.Type() != "" && result.Parent == "" && !a.fits(component, designed, p) {
			return true
		}
		full := setParameter(result, designed, p) && len(result.Parameters) > events.MaxSlotParameters
		if full {
			a.note(events.TooMany, tooMany, "a slot of "+component, events.MaxSlotParameters, "parameters that differ")
			result.Parameters = result.Parameters[:events.MaxSlotParameters]
		}
		return full
	})
}

// isSound skips a parameter whose value no engine takes.
func (n *Notes) isSound(p *events.Parameter) bool {
	failure, failed := errors.AsType[*events.Error](p.Check())
	if failed {
		n.skipped("the parameter %q was skipped (%s); give it one finite value", p.Name, failure.Message)
	}
	return !failed
}

// hasTypeOf skips a value of another type than its parameter's.
func (n *Notes) hasTypeOf(p, designed *events.Parameter) bool {
	if p.Type() != designed.Type() {
		n.skipped("the %s for %q was skipped, since today's design has a %s there; give it that type", p.Type(), p.Name, designed.Type())
	}
	return p.Type() == designed.Type()
}

func (a *Actor) fits(component string, slot *events.MaterialSlot, p *events.Parameter) bool {
	designed := find(slot.Parameters, p.Name)
	switch {
	case designed != nil:
		return a.hasTypeOf(p, designed)
	case !slot.OpenParameters:
		a.note(events.HandlerTargetMissing, "today's design lacks the parameter %q in slot %q of %q; "+
			"list it there or give the slot open_parameters, since no save keeps its value",
			p.Name, slot.Name, component)
	}
	return slot.OpenParameters
}

func keepMaterials(a *Actor, e *events.MaterialState) {
	target := find(a.targets.Materials, e.Component)
	record := cmp.Or(recordOf(a.State.Materials, e.Component), &events.MaterialState{Component: e.Component})
	for _, change := range e.Slots {
		kept := find(record.Slots, change.Name)
		slot := mergedSlot(kept, change, cmp.Or(find(target.GetSlots(), change.Name), new(events.MaterialSlot)))
		if kept == nil {
			record.Slots = append(record.Slots, slot)
		} else {
			kept.Parent, kept.Parameters = slot.Parent, slot.Parameters
		}
	}
	if len(e.CustomData) > 0 {
		if record.CustomData = e.CustomData; slices.Equal(significant(e.CustomData), significant(target.GetCustomData())) {
			record.CustomData = nil
		}
	}
	a.State.Materials = put(a.State.Materials, record)
	a.dropBareMaterials()
}

// significant leaves out trailing zeros, which is what an engine has where nothing is set.
func significant(data []float32) []float32 {
	data = data[:min(len(data), events.MaxPrimitiveData)]
	for len(data) > 0 && data[len(data)-1] == 0 {
		data = data[:len(data)-1]
	}
	return data
}

func (a *Actor) dropBareMaterials() {
	a.State.Materials = slices.DeleteFunc(a.State.Materials, func(m *events.MaterialState) bool {
		m.Slots = slices.DeleteFunc(m.Slots, isBare)
		return len(m.Slots)+len(m.CustomData) == 0
	})
}

func pruneMaterials(a *Actor) {
	for _, m := range a.State.Materials {
		m.Slots = slices.DeleteFunc(m.Slots, func(slot *events.MaterialSlot) bool {
			designed := find(find(a.targets.Materials, m.Component).Slots, slot.Name)
			if designed == nil {
				a.missing("the slot %q of %q", slot.Name, m.Component)
			} else if slot.Parent == "" {
				slot.Parameters = slices.DeleteFunc(slot.Parameters, func(p *events.Parameter) bool { return !a.fits(m.Component, designed, p) })
			}
			return designed == nil
		})
	}
	a.dropBareMaterials()
}

func dropDesignedMaterials(a *Actor) {
	for _, m := range a.State.Materials {
		target := find(a.targets.Materials, m.Component)
		if slices.Equal(significant(m.CustomData), significant(target.CustomData)) {
			m.CustomData = nil
		}
		for _, slot := range m.Slots {
			designed := find(target.Slots, slot.Name)
			if slot.Parent != "" && slot.Parent != designed.Parent {
				continue
			}
			slot.Parent = ""
			slot.Parameters = slices.DeleteFunc(slot.Parameters, func(p *events.Parameter) bool {
				return proto.Equal(p, find(designed.Parameters, p.Name))
			})
		}
	}
	pruneMaterials(a) // The design now describes a parent that play had chosen, and so its parameters too.
}

func showMaterials(a *Actor) {
	for _, m := range a.State.Materials {
		if !a.settings.Materials.GetSaveParent() { // The parameters of a parent that isn't loaded have nothing to be set on.
			m.Slots = slices.DeleteFunc(m.Slots, func(slot *events.MaterialSlot) bool { return slot.Parent != "" })
		}
		a.applySwitches(m)
	}
	a.dropBareMaterials()
}

func surveyMaterials(a *Actor) {
	over := func(whose string, n, limit int, what string) {
		if n > limit {
			a.note(events.TooMany, tooMany, whose, limit, what)
		}
	}
	over("it", len(a.targets.Materials), events.MaxMaterialComponents, "meshes and decals")
	for _, target := range a.targets.Materials {
		over(target.Name, len(target.Slots), events.MaxMaterialSlots, "slots")
		over(target.Name, len(target.CustomData), events.MaxPrimitiveData, "values of custom_data")
		for _, slot := range target.Slots {
			over("a slot of "+target.Name, len(slot.Parameters), events.MaxSlotParameters, "parameters")
		}
	}
}
