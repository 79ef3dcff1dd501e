package demo

import (
	"context"
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

const vandal = "night-axe"

// raid has a stranger raze the orchard, and support find out who. The damage stays, for the reader to undo.
func (s *story) raid(ctx context.Context) error {
	host := s.games[len(s.games)-1]
	razing := host.clear(spot{camp.x, camp.y + 10*metre}, baseReach)
	for _, event := range razing {
		event.Player = vandal
	}
	if _, err := host.client.Write(ctx, razing...); err != nil {
		return err
	}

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
	s.say("Ticket", "Overnight the orchard is cut down. A lookup in the base names %s,", suspect)
	s.say("", "and a preview shows that rolling them back would restore %v.", lost)
	return nil
}
