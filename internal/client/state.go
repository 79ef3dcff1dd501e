package client

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// State returns the answer to request with all its pages joined.
func (c *Client) State(ctx context.Context, world string, request *events.StateRequest) (*events.State, error) {
	return WholeState(request, func(request *events.StateRequest, page *events.State) error {
		return c.Call(ctx, world, "state", request, page)
	})
}

// WholeState gets each page of the answer to request from ask, and joins them.
func WholeState(request *events.StateRequest, ask func(*events.StateRequest, *events.State) error) (*events.State, error) {
	request = proto.CloneOf(request)
	var whole *events.State
	for {
		page := new(events.State)
		if err := ask(request, page); err != nil {
			return nil, err
		}
		if whole == nil {
			whole = page
		} else {
			join(whole, page)
		}
		if request.Page = page.Next; request.Page == "" {
			whole.Next = ""
			return whole, nil
		}
	}
}

// join appends a page, mending the level and the component that the cut ran through.
func join(whole, page *events.State) {
	levels := page.Levels
	if len(whole.Levels) > 0 && len(levels) > 0 {
		if last := whole.Levels[len(whole.Levels)-1]; last.Level == levels[0].Level {
			joinLevel(last, levels[0])
			levels = levels[1:]
		}
	}
	whole.Levels = append(whole.Levels, levels...)
	whole.Players = append(whole.Players, page.Players...)
}

func joinLevel(level, rest *events.LevelState) {
	components := rest.Components
	if len(level.Components) > 0 && len(components) > 0 {
		last, next := level.Components[len(level.Components)-1], components[0]
		if last.Actor == next.Actor && last.Component == next.Component && last.Mesh == next.Mesh {
			last.Removed = append(last.Removed, next.Removed...)
			last.Changed = append(last.Changed, next.Changed...)
			last.Added = append(last.Added, next.Added...)
			last.Unmatched = append(last.Unmatched, next.Unmatched...)
			last.Instances = append(last.Instances, next.Instances...)
			components = components[1:]
		}
	}
	level.Components = append(level.Components, components...)
	rest.Components = nil
	proto.Merge(level, rest)
}
