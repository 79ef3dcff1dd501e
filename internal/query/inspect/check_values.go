package inspect

import (
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

func (s *survey) checkValues(name string, level *design.Level) {
	for _, actor := range level.Actors {
		values := world.Values(actor.Described.Values)
		value, rounded := values.FirstRounded()
		if !rounded {
			continue
		}
		example := fmt.Sprintf("the value %q is read as %.17g, since a number from 2^53 on loses its last digits",
			value, values[value].GetNumberValue())
		about := named(name, "actor", actor.Described.Name)
		s.report(events.NumberRounded, about, 1, example, "write such an id as text")
	}
}
