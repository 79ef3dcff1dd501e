package ingest_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// The model is the instance rules at their plainest, for one component whose
// instances stand along x, 100 cm apart or stacked. It shares no code with the service.

const (
	modelPlaces      = 6
	modelRegrowAfter = 10
)

type modelKey struct {
	x     float64
	nth   int
	added bool
}

type modelRecord struct {
	removed   bool
	removedAt float64
	// to is where a design instance was moved, or 0. scale is 0 while it is as designed.
	to, scale float64
}

type modelState struct {
	now     float64
	records map[modelKey]modelRecord
}

type model struct {
	modelState
	random *rand.Rand
	whole  bool
	// stacks holds how many design instances stand in each place, and nudge how far the design has moved them.
	stacks [modelPlaces]int
	nudge  float64
	slot   *modelState
}

func newModel(seed uint64, whole bool) *model {
	m := &model{random: rand.New(rand.NewPCG(seed, 0)), whole: whole}
	m.records = map[modelKey]modelRecord{}
	for i := range m.stacks {
		m.stacks[i] = 1 + m.random.IntN(3)
	}
	return m
}

func (m *model) designed() (keys []modelKey) {
	for place, stack := range m.stacks {
		for nth := range stack {
			keys = append(keys, modelKey{x: float64(100 * place), nth: nth})
		}
	}
	return keys
}

func (m *model) standing() []modelKey {
	keys := slices.DeleteFunc(m.designed(), func(k modelKey) bool { return m.records[k].removed })
	for key := range m.records {
		if key.added {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b modelKey) int { return cmp.Or(cmp.Compare(a.x, b.x), a.nth-b.nth) })
	return keys
}

func (m *model) x(key modelKey) float64 {
	if key.added {
		return key.x
	}
	return key.x + m.nudge
}

func (m *model) freePlace() float64 { return float64(1000 + 100*m.random.IntN(3)) }

func (m *model) add(x float64, record modelRecord) {
	for key := (modelKey{x: x, added: true}); ; key.nth++ {
		if _, taken := m.records[key]; !taken {
			m.records[key] = record
			return
		}
	}
}

func (m *model) remove(key modelKey) {
	if key.added {
		delete(m.records, key)
	} else if !m.records[key].removed {
		m.records[key] = modelRecord{removed: true, removedAt: m.now}
	}
}

func (m *model) change(key modelKey, to, scale float64) {
	record, recorded := m.records[key]
	if record.removed || key.added && !recorded {
		return
	}
	if record.scale = scale; scale == 1 && !key.added {
		record.scale = 0
	}
	switch {
	case key.added && to != 0 && to != key.x:
		delete(m.records, key)
		m.add(to, record)
	case key.added:
		m.records[key] = record
	default:
		record.to = cmp.Or(to, record.to)
		if m.records[key] = record; record == (modelRecord{}) {
			delete(m.records, key)
		}
	}
}

func (m *model) regrow() {
	maps.DeleteFunc(m.records, func(_ modelKey, r modelRecord) bool {
		return !m.whole && r.removed && m.now-r.removedAt >= modelRegrowAfter
	})
}

func (m *model) rules() string {
	return fmt.Sprintf(`{"rules_set": {"instances": {"mode": %q, "regrow_after": %d}}}`,
		map[bool]string{false: "changes", true: "whole_list"}[m.whole], modelRegrowAfter)
}

func (m *model) design() string {
	var instances []string
	for _, key := range m.designed() {
		instances = append(instances, fmt.Sprintf(`{"at": [%v, 0, 0]}`, m.x(key)))
	}
	m.random.Shuffle(len(instances), func(i, j int) { instances[i], instances[j] = instances[j], instances[i] })
	return `{"level": "Forest", "design_set": {"design": {"actors": [{"name": "Foliage", "components": [
		{"name": "Pines", "mesh": "SM_Pine", "instances": [` + strings.Join(instances, ",") + `]}]}]}}}`
}

func ofPines(kind, format string, args ...any) string {
	return fmt.Sprintf(`{"level": "Forest", %q: {%s%s}}`, kind, pine, fmt.Sprintf(format, args...))
}

// step applies a random event and returns it.
func (m *model) step() string {
	key := m.designed()[m.random.IntN(len(m.designed()))]
	if m.random.IntN(3) == 0 {
		key = modelKey{m.freePlace(), m.random.IntN(2), true}
	}
	named := fmt.Sprintf(`, "at": [%v, 0, 0], "nth": %d, "added": %v`, m.x(key), key.nth, key.added)
	scale := float64(1 + m.random.IntN(2))
	switch roll := m.random.IntN(100); {
	case roll < 25:
		m.remove(key)
		return ofPines("instance_removed", "%s", named)
	case roll < 45:
		m.change(key, 0, scale)
		return ofPines("instance_changed", `%s, "scale": [%v, 1, 1]`, named, scale)
	case roll < 55:
		to := m.freePlace()
		m.change(key, to, scale)
		return ofPines("instance_changed", `%s, "scale": [%v, 1, 1], "to": [%v, 0, 0]`, named, scale, to)
	case roll < 72:
		x := m.freePlace()
		m.add(x, modelRecord{scale: scale})
		return ofPines("instance_added", `, "at": [%v, 0, 0], "scale": [%v, 1, 1]`, x, scale)
	case roll < 74:
		for _, key := range m.standing() {
			m.remove(key)
		}
		return ofPines("instances_cleared", "")
	case roll < 79:
		return m.sync()
	case roll < 89:
		m.now += float64(m.random.IntN(modelRegrowAfter))
		m.regrow()
		return fmt.Sprintf(`{"clock_advanced": {"play_time": %v}}`, m.now)
	case roll < 93 && !m.whole: // A whole list stays with the design that it was made from.
		m.nudge = float64(m.random.IntN(3)) / 4
		return m.design()
	case roll < 97 || m.slot == nil:
		m.slot = &modelState{m.now, maps.Clone(m.records)}
		return `{"slot_saved": {"slot": "a"}}`
	default:
		m.modelState = modelState{m.slot.now, maps.Clone(m.slot.records)}
		return `{"slot_loaded": {"slot": "a"}}`
	}
}

// sync reports contents in which each stack is gone or whole and unchanged, and nothing is added (I10).
func (m *model) sync() string {
	var instances []string
	for _, key := range m.standing() {
		if key.added {
			m.remove(key)
		}
	}
	gone := m.random.Uint32()
	for _, key := range m.designed() {
		if gone>>int(key.x/100)&1 == 1 {
			m.remove(key)
		} else {
			delete(m.records, key)
			instances = append(instances, fmt.Sprintf(`{"at": [%v, 0, 0]}`, m.x(key)))
		}
	}
	return ofPines("component_synced", `, "instances": [%s]`, strings.Join(instances, ","))
}

// lines describes the state as describe does the service's.
func (m *model) lines() []string {
	var lines []string
	if m.whole && len(m.records) > 0 {
		for _, key := range m.standing() {
			record := m.records[key]
			lines = append(lines, line("listed", cmp.Or(record.to, key.x), 0, math.Max(record.scale, 1)))
		}
		return append(lines, "whole")
	}
	for key, record := range m.records {
		switch {
		case record.removed:
			lines = append(lines, line("removed", m.x(key), key.nth, record.removedAt))
		case key.added:
			lines = append(lines, line("added", key.x, key.nth, record.scale))
		default:
			lines = append(lines, line("changed", m.x(key), key.nth, record.scale, record.to))
		}
	}
	return lines
}

func line(kind string, x float64, nth int, details ...float64) string {
	return fmt.Sprint(kind, " ", x, nth, details)
}
