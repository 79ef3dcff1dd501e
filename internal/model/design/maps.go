package design

import (
	"cmp"
	"errors"
)

// LevelsByMap lists, in order, the levels of each map. It leaves out those whose designs are malformed.
func (m *Manifest) LevelsByMap() (map[string][]string, error) {
	return m.levelsByMap(func(Outline) bool { return true })
}

func (m *Manifest) levelsByMap(takes func(Outline) bool) (map[string][]string, error) {
	byMap := map[string][]string{}
	for _, level := range m.Levels() {
		outline, err := m.Outline(level)
		// Nobody can enter such a level, and it must not stop the others.
		if errors.Is(err, ErrMalformed) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if takes(outline) {
			of := cmp.Or(outline.Map, level)
			byMap[of] = append(byMap[of], level)
		}
	}
	return byMap, nil
}

// LevelsWithAreas lists, in order, the levels of a map whose designs have areas.
func (m *Manifest) LevelsWithAreas(mapName string) ([]string, error) {
	if m == nil {
		return nil, nil
	}
	if byMap := m.withAreas.Load(); byMap != nil {
		return (*byMap)[mapName], nil
	}
	byMap, err := m.levelsByMap(func(outline Outline) bool { return len(outline.Areas) > 0 })
	if err != nil {
		return nil, err
	}
	m.withAreas.Store(&byMap)
	return byMap[mapName], nil
}
