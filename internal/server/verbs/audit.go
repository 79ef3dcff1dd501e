package verbs

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/audit"
	"github.com/coppice/coppice/internal/wire/codec"
)

// audit also answers for a world that was deleted, whose actions stay.
func (c *call) audit(request *events.AuditRequest) (*events.ActionList, error) {
	if c.world != bus.NoWorld {
		if len(request.Worlds) > 0 {
			return nil, events.Errorf(events.Invalid, "worlds: send such a request to %s", bus.Subject(bus.NoWorld, "audit"))
		}
		request.Worlds = []string{c.world}
	}
	if err := c.reserve(pageBytes); err != nil {
		return nil, err
	}
	return audit.List(c.store, request)
}

// note puts an action that changes no world in the audit list, with the fields of the details.
func (c *call) note(verb string, details ...codec.Message) error {
	action := &events.Action{
		Time:   timestamppb.New(c.clock.Now().Truncate(time.Microsecond)),
		User:   c.user,
		Type:   verb,
		Detail: audit.Detail(details...),
	}
	if c.world != bus.NoWorld {
		action.World = c.world
		action.Seq = c.store.Head(c.world).GetSeq()
	}
	return c.order.Note(action)
}
