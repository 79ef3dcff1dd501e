package design

import (
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
)

func TestAnOutlineJoinsPartsAndLoadsNoLevel(t *testing.T) {
	s := newShelf(t)
	area := func(name string) []*events.Area { return []*events.Area{{Name: name, Resets: events.Resets_never}} }
	part := s.stage(&events.Design{Map: "Isle", Areas: area("Yard")})
	west := s.stage(&events.Design{Areas: area("Home"), Parts: []string{part.String()}})
	m := s.manifest(&events.Manifest{Levels: map[string]string{
		"West":   west.String(),
		"East":   s.stage(&events.Design{Map: "Isle"}).String(),
		"Cave":   s.stage(&events.Design{Areas: area("Den")}).String(),
		"Broken": s.stage(&events.Design{Map: "Isle", Areas: slices.Concat(area("Twin"), area("Twin"))}).String(),
	}})

	hosts, err := m.LevelsWithAreas("Isle")
	s.must(err)
	if !slices.Equal(hosts, []string{"West"}) {
		t.Errorf("the levels of Isle with areas are %v, want West", hosts)
	}
	outline, err := m.Outline("West")
	s.must(err)
	if outline.Map != "Isle" || outline.Area("Home") == nil || outline.Area("Yard") == nil {
		t.Errorf("the outline is %v, want Home and Yard in Isle", outline)
	}
	if s.levels.peek(west) != nil {
		t.Error("the whole design was loaded")
	}
}
