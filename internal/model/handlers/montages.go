package handlers

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// A mesh keeps the montages that it plays, in the order that they began (E7).
func init() {
	register(handler[*events.MontageState]{
		kind:     events.HandlerKind_montages,
		defaults: &events.MontagesHandler{Timing: events.ApplyTiming_after_begin_play, BlendIn: new(0.0), StopOtherMontages: new(true)},
		event:    kinds.MontageChanged,
		admit:    admitMontage,
		complete: completeMontage,
		keep:     keepMontage,
		runOn: func(a *Actor, m *events.MontageState) {
			if !m.GetPaused() && a.designedMontage(m) != nil {
				a.advanceMontage(m)
			}
		},
		prune:        pruneMontages,
		dropDesigned: dropDesignedLinks,
		show: func(a *Actor) {
			for _, montage := range a.State.Montages {
				a.advanceMontage(montage)
			}
		},
	})
}

// designedMontage returns nil if the mesh has no such montage.
func (a *Actor) designedMontage(m *events.MontageState) *events.Montage {
	return find(find(a.targets.Montages, m.Component).GetMontages(), m.Montage)
}

// playing returns the position of a montage's record, or -1.
func (a *Actor) playing(m *events.MontageState) int {
	return slices.IndexFunc(a.State.Montages, func(o *events.MontageState) bool { return o.Component == m.Component && o.Montage == m.Montage })
}

func admitMontage(a *Actor, e *events.MontageState) {
	if e.Ended {
		e.Position, e.Paused, e.Rate, e.Links = nil, nil, nil, nil
		return
	}
	others := slices.DeleteFunc(slices.Clone(a.State.Montages), func(o *events.MontageState) bool { return o.Component != e.Component || o.Montage == e.Montage })
	switch {
	case a.designedMontage(e) == nil:
		a.refuse(events.HandlerTargetMissing, "%q has no montage %q; list it in the design, since only assets save", e.Component, e.Montage)
	case len(others) >= events.MaxMontages:
		a.refuse(events.TooMany, "%q plays %d montages, which is the most that a mesh keeps; report those that have ended", e.Component, events.MaxMontages)
	default:
		e.Position, e.Rate = a.seconds("position", e.Position), a.rate(e.Rate)
		a.dropBrokenLinks(e)
	}
}

func (a *Actor) dropBrokenLinks(m *events.MontageState) {
	sections := a.designedMontage(m).Sections
	m.Links = slices.DeleteFunc(m.Links, func(link *events.SectionLink) bool {
		broken := find(sections, link.GetSection()) == nil || link.Next != "" && find(sections, link.Next) == nil
		if broken {
			a.missing("a section of the link from %q to %q in %q", link.GetSection(), link.GetNext(), m.Montage)
		}
		return broken
	})
}

func completeMontage(a *Actor, e *events.MontageState) {
	if e.Ended {
		return
	}
	before := &events.MontageState{Position: new(0.0)}
	e.AsOf = new(a.now)
	if i := a.playing(e); i >= 0 {
		before = proto.CloneOf(a.State.Montages[i])
		e.AsOf = a.reportTime(before, e.Position != nil)
		a.advanceMontage(before)
	}
	e.Position = cmp.Or(e.Position, before.Position)
	e.Paused = cmp.Or(e.Paused, before.Paused)
	e.Rate = cmp.Or(e.Rate, before.Rate)

	sections, links := a.designedMontage(e).Sections, slices.Concat(before.Links, e.Links)
	e.Links = nil
	for i, section := range sections {
		if next := nextSection(sections, i, links); next != nextSection(sections, i, nil) && (next == "" || find(sections, next) != nil) {
			e.Links = append(e.Links, &events.SectionLink{Section: section.Name, Next: next})
		}
	}
}

// nextSection returns the name of the section that follows the i-th, or "". The last link for a section counts.
func nextSection(sections []*events.MontageSection, i int, links []*events.SectionLink) string {
	for _, link := range slices.Backward(links) {
		if link.Section == sections[i].Name {
			return link.Next
		}
	}
	if sections[i].Next == nil && i+1 < len(sections) {
		return sections[i+1].Name
	}
	return sections[i].GetNext()
}

func keepMontage(a *Actor, e *events.MontageState) {
	switch i := a.playing(e); {
	case i >= 0 && e.Ended:
		a.State.Montages = slices.Delete(a.State.Montages, i, i+1)
	case i >= 0:
		a.State.Montages[i] = e
	case !e.Ended:
		a.State.Montages = append(a.State.Montages, e)
	}
}

func pruneMontages(a *Actor) {
	a.State.Montages = slices.DeleteFunc(a.State.Montages, func(m *events.MontageState) bool {
		if a.designedMontage(m) == nil {
			a.missing("the montage %q of %q", m.Montage, m.Component)
			return true
		}
		a.dropBrokenLinks(m)
		return false
	})
}

func dropDesignedLinks(a *Actor) {
	for _, m := range a.State.Montages {
		sections := a.designedMontage(m).Sections
		m.Links = slices.DeleteFunc(m.Links, func(link *events.SectionLink) bool {
			i := slices.IndexFunc(sections, func(s *events.MontageSection) bool { return s.Name == link.Section })
			return link.Next == nextSection(sections, i, nil)
		})
	}
}

func (a *Actor) advanceMontage(m *events.MontageState) {
	designed := a.designedMontage(m)
	end := endOf(designed.Length)
	position := min(m.GetPosition(), end)
	if !m.GetPaused() {
		position = confine(followSections(designed, m.Links, position, a.travelled(m.GetAsOf(), speedOf(m.Rate, false))), end, false)
	}
	m.Position, m.AsOf = &position, nil
}

// followSections moves a position on by some distance, along the links between sections. Backwards, it ignores them.
func followSections(m *events.Montage, links []*events.SectionLink, position, distance float64) float64 {
	if len(m.Sections) == 0 || distance <= 0 {
		return position + distance
	}
	i := 0
	for i+1 < len(m.Sections) && m.Sections[i+1].Start <= position {
		i++
	}
	// entered holds how far the walk had gone as it entered each section, so that it goes round a loop only once.
	entered, walked := map[int]float64{}, 0.0
	for {
		end := m.Length
		if i+1 < len(m.Sections) {
			end = m.Sections[i+1].Start
		}
		if distance < end-position {
			return position + distance
		}
		next := nextSection(m.Sections, i, links)
		if i = slices.IndexFunc(m.Sections, func(s *events.MontageSection) bool { return s.Name == next }); i < 0 {
			return end
		}
		distance, walked, position = distance-(end-position), walked+(end-position), m.Sections[i].Start
		if earlier, looped := entered[i]; looped {
			if walked == earlier { // The loop is too short to measure.
				return position
			}
			distance = math.Mod(distance, walked-earlier)
			clear(entered)
		}
		entered[i] = walked
	}
}
