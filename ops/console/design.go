package console

import (
	"errors"
	"iter"
	"net/http"
	"net/url"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/storage/store"
)

// maxPoints bounds the instances of one view, whose packet takes 8 bytes for each.
const maxPoints = 8_000_000

// designHeading is all of a design but its points.
type designHeading struct {
	Runs  []meshRun `json:"runs"`
	Cells []cell    `json:"cells"`
}

// meshRun says that the next so many instances show one mesh.
type meshRun struct {
	Mesh  string `json:"mesh"`
	Count int    `json:"count"`
}

// cell is the ground that a level of a streamed map covers.
type cell struct {
	Name string `json:"name"`
	Min  point  `json:"min"`
	Max  point  `json:"max"`
}

// designPath returns where the design of a sight is to be had, or "" if it has none.
func (s *sight) designPath() string {
	manifest := s.world.Manifest.Hash()
	if manifest == (design.Hash{}) {
		return ""
	}
	query := url.Values{"level": s.names}
	if s.isMap {
		query = url.Values{"map": s.names}
	}
	return "designs/" + manifest.String() + "?" + query.Encode()
}

// design answers with the places of all the instances that a manifest has in some maps or levels. They go level by
// level, and then in the order of componentsOf.
func (c *console) design(r *http.Request) (reply, error) {
	manifest, err := c.manifestOf(r)
	if err != nil {
		return reply{}, err
	}
	query := r.URL.Query()
	groups, err := groupLevels(manifest, manifest.Levels(), query.Has("map"))
	if err != nil {
		return reply{}, err
	}
	heading := designHeading{Runs: []meshRun{}, Cells: []cell{}}
	var points []point
	for _, name := range groups.levelsOf(append(query["map"], query["level"]...)) {
		level, err := manifest.Level(name)
		if err != nil {
			return reply{}, err
		}
		if ground, has := grid.Extent(level); has && level.Map != "" && level.Map != name {
			heading.Cells = append(heading.Cells, cell{name, pointOf(ground.Min[:]), pointOf(ground.Max[:])})
		}
		for _, component := range componentsOf(level) {
			if len(points)+component.Len() > maxPoints {
				return reply{}, events.Errorf(events.TooLarge, "the console shows at most %d instances; choose one level", maxPoints)
			}
			heading.Runs = append(heading.Runs, meshRun{component.Mesh, component.Len()})
			for at := range instancesOf(component) {
				points = append(points, point{at[0], at[1]})
			}
		}
	}
	answer, err := packet(heading, []layer{{"design", points}}, nil)
	answer.immutable = true
	return answer, err
}

func (c *console) manifestOf(r *http.Request) (*design.Manifest, error) {
	hash := design.ParseHash(r.PathValue("manifest"))
	if hash == (design.Hash{}) {
		return nil, events.Errorf(events.Invalid, "%.80q is not a manifest's hash; a scene gives its own", r.PathValue("manifest"))
	}
	manifest, err := c.service.Designs().Manifest(hash)
	if errors.Is(err, store.ErrNoBlob) || errors.Is(err, design.ErrMalformed) {
		return nil, events.Errorf(events.NotFound, "%s is not a manifest; a scene gives its own", hash)
	}
	return manifest, err
}

// componentsOf yields a design's components with their actors' names. A nil design has none.
func componentsOf(level *design.Level) iter.Seq2[string, *design.Component] {
	return func(yield func(string, *design.Component) bool) {
		if level == nil {
			return
		}
		for _, actor := range level.Actors {
			for _, component := range actor.Components {
				if !yield(actor.Described.Name, component) {
					return
				}
			}
		}
	}
}

// instancesOf yields each instance's place and nth, in the order of their numbers.
func instancesOf(component *design.Component) iter.Seq2[geom.Vec, uint32] {
	return func(yield func(geom.Vec, uint32) bool) {
		for place, at := range component.Tree().Places() {
			_, size := component.Stack(place)
			for nth := range uint32(size) {
				if !yield(at, nth) {
					return
				}
			}
		}
	}
}
