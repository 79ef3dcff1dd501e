package demo

import (
	"context"
	"errors"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

const vandal = "dee"

// raid has a stranger raze the orchard, and support preview the repair.
// The damage stays, and the name is kept back, for the reader to find.
func (s *story) raid(ctx context.Context) error {
	host := s.games[len(s.games)-1]
	razing := host.clear(spot{camp.x, camp.y + 10*metre}, baseReach)
	s.days.pass(9 * time.Hour)
	for _, event := range razing {
		event.Player = vandal
		if _, err := host.client.Write(ctx, event); err != nil {
			return err
		}
		s.days.pass(23 * time.Second)
	}
	s.days.pass(8 * time.Hour)

	desk := &client.Client{Conn: s.conn}
	inBase := &events.Filter{Only: &events.Selection{Areas: []string{"Base"}, Types: []string{"instance_removed"}}}
	var found events.Found
	if err := desk.Call(ctx, s.world, "find", &events.FindRequest{Filter: inBase, NewestFirst: true, Limit: 1}, &found); err != nil {
		return err
	}
	if len(found.Events) == 0 {
		return errors.New("support found no removal in the base")
	}
	suspect := found.Events[0].Player
	var preview events.Rollback
	request := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{suspect}}}}
	if err := desk.Call(ctx, s.world, "rollback", request, &preview); err != nil {
		return err
	}
	lost := tally{}
	for _, change := range preview.Changes {
		lost[change.Instance.Component]++
	}
	s.say("Ticket", "Overnight the orchard is cut down. A lookup in the base finds who did it,")
	s.say("", "and a preview shows that rolling them back would restore %v.", lost)
	return nil
}
