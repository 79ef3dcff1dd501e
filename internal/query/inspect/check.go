package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// Finding is one kind of fault in one component or record (S8).
type Finding struct {
	Code string `json:"code"`
	// Level is empty for a fault of the rules.
	Level string `json:"level,omitempty"`
	// Subject is such as: area "Cave".
	Subject string `json:"subject"`
	Count   int    `json:"count"`
	Example string `json:"example"`
	Remedy  string `json:"remedy"`
}

// Checker gathers findings. Give it the rules and each design to mend, before
// their own Check, and then ask for [Checker.Findings]. Mending is safe for concurrent use.
type Checker struct {
	// Dedicated says that the shards have no local players.
	Dedicated bool
	// GameClock says that the shards report game_time, which no file can show.
	GameClock bool
	// AllLevels says that no level of the game is left out, so a mesh that none shows is unknown.
	AllLevels bool

	mu       sync.Mutex
	findings map[findingKey]*Finding
}

type findingKey struct {
	subject
	code string
}

// subject is what a finding is about.
type subject struct{ level, name string }

func named(level, kind, name string) subject { return subject{level, fmt.Sprintf("%s %q", kind, name)} }

func componentOf(level, actor, component string) subject {
	return named(level, "component", actor+"/"+component)
}

// report adds to a finding's count. The first example stands.
func (c *Checker) report(code string, about subject, count int, example, remedy string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := findingKey{about, code}
	if c.findings == nil {
		c.findings = map[findingKey]*Finding{}
	}
	if c.findings[key] == nil {
		c.findings[key] = &Finding{Code: code, Level: about.level, Subject: about.name, Example: example, Remedy: remedy}
	}
	c.findings[key].Count += count
}

func (c *Checker) has(code string, about subject) bool {
	return c.findings[findingKey{about, code}] != nil
}

// survey is the whole of what is being checked.
type survey struct {
	*Checker
	rules  *settings.Rules
	levels map[string]*design.Level
	// maps lists each map's levels in order.
	maps   map[string][]string
	meshes map[string]bool
}

// levelChecks look at one level each. A new kind of record adds its check here.
var levelChecks = []func(s *survey, name string, level *design.Level){
	(*survey).checkActors,
	(*survey).checkValues,
	(*survey).checkAreas,
	(*survey).checkTriggers,
	(*survey).checkHandlers,
}

// Findings takes over the mended and checked designs, and returns all that is
// wrong with them and the rules, which may be nil.
func (c *Checker) Findings(designs map[string]*events.Design, rules *events.Rules) []*Finding {
	s := &survey{c, settings.NewRules(rules), map[string]*design.Level{}, map[string][]string{}, map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(designs)) {
		s.admit(name, designs[name])
	}
	s.checkRules()
	s.checkEngineRules()
	for name, level := range s.levels {
		for _, check := range levelChecks {
			check(s, name, level)
		}
	}
	found := slices.AppendSeq([]*Finding{}, maps.Values(c.findings))
	slices.SortFunc(found, func(a, b *Finding) int {
		return cmp.Or(strings.Compare(a.Level, b.Level), strings.Compare(a.Subject, b.Subject), strings.Compare(a.Code, b.Code))
	})
	return found
}

func (s *survey) admit(name string, described *events.Design) {
	for _, actor := range described.Actors {
		for _, component := range actor.Components {
			s.meshes[component.Mesh] = true
			s.checkCustomValues(name, actor, component) // Indexing trims them.
		}
	}
	mapName := cmp.Or(described.Map, name)
	s.levels[name], s.maps[mapName] = design.NewLevel(design.Hash{}, described), append(s.maps[mapName], name)
}
