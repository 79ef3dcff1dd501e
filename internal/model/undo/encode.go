package undo

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Encode returns what it takes to apply the plan on another node.
func (p *Plan) Encode() *stored.Plan {
	if p == nil {
		return nil
	}
	encoded := &stored.Plan{Through: p.Through, Epoch: p.Epoch, Manifest: p.Manifest.Bytes()}
	for i := range p.Changes {
		encoded.Holdings = append(encoded.Holdings, p.Changes[i].Now.encode(), p.Changes[i].Target.encode())
	}
	return encoded
}

// Decode is the reverse of [Plan.Encode].
func Decode(encoded *stored.Plan) *Plan {
	if encoded == nil {
		return nil
	}
	p := &Plan{Through: encoded.Through, Epoch: encoded.Epoch, Manifest: design.HashFrom(encoded.Manifest)}
	for pair := encoded.Holdings; len(pair) >= 2; pair = pair[2:] {
		p.Changes = append(p.Changes, Change{decodeHolding(pair[0]), decodeHolding(pair[1])})
	}
	return p
}

func (h *Holding) encode() *stored.Holding {
	detail, looks := h.Record.Details(), h.Record.Detail.Looks()
	s := &stored.Holding{
		Kind: uint32(h.Kind), Level: h.Level, List: uint32(h.List), Seq: h.Seq(), Removed: h.Record.Removed, HasDetail: h.Record.Detail != nil, Was: detail.Was, InPlay: h.InPlay,
		Collection: h.Value.Collection, ValueName: h.Value.Name, Parameter: h.Parameter.Value, GameRecord: h.GameRecord,
		Player: h.Player,
		Instance: &events.InstanceChanged{
			Actor: h.Table.Actor, Component: h.Table.Component, Mesh: h.Table.Mesh, At: h.Key.At.Slice(), Nth: h.Key.Nth, Id: looks.ID, Origin: detail.Origin,
			To: looks.To, Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom, Animation: looks.Animation, Values: detail.Values,
			ChangedAt: detail.ChangedAt,
			Uid:       detail.UID,
		},
	}
	if h.Record.Timed {
		s.RemovedAt = &h.Record.RemovedAt
	}
	if h.Actor != nil {
		s.Actor = h.Actor.State
	}
	for _, tool := range h.Tools {
		s.Tools = append(s.Tools, &stored.HeldTool{
			Name: tool.Name, IsTrigger: tool.IsTrigger, Area: tool.Area.Placed, Trigger: tool.Trigger.Placed,
			Enabled: cmp.Or(tool.Area.Enabled, tool.Trigger.Enabled), Removed: tool.Area.Removed || tool.Trigger.Removed,
		})
	}
	return s
}

func decodeHolding(s *stored.Holding) Holding {
	i := s.Instance
	h := Holding{
		Site: Site{
			Kind: kindOf(s), Level: s.Level, Table: world.TableID{Actor: i.Actor, Component: i.Component, Mesh: i.Mesh}, List: world.List(s.List),
			Key: world.KeyOf(geom.At(i.At), i.Nth), Value: world.ParameterID{Collection: s.Collection, Name: s.ValueName},
		},
		InPlay: s.InPlay, Parameter: world.CollectionValue{Value: s.Parameter}, GameRecord: s.GameRecord, Player: s.Player,
	}
	if s.Actor != nil {
		h.Actor = &world.Actor{Seq: s.Seq, State: s.Actor}
	} else {
		h.Record = world.Record{Seq: s.Seq, Removed: s.Removed, Timed: s.RemovedAt != nil, RemovedAt: s.GetRemovedAt()}
	}
	if s.HasDetail {
		detail := world.Looks{To: i.To, Rotation: i.Rotation, Scale: i.Scale, Custom: i.Custom, Animation: i.Animation, ID: i.Id}.Detail()
		detail.Values, detail.Origin, detail.Was = i.Values, i.Origin, s.Was
		detail.ChangedAt = i.ChangedAt
		detail.UID = i.Uid
		h.Record.Detail = &detail
	}
	for _, t := range s.Tools {
		h.Tools = append(h.Tools, Tool{
			t.Name, t.IsTrigger, world.Area{Placed: t.Area, Enabled: t.Enabled, Removed: t.Removed}, world.Trigger{Placed: t.Trigger, Enabled: t.Enabled, Removed: t.Removed},
		})
	}
	return h
}

// kindOf allows for the messages of format 1, which name no kind.
func kindOf(s *stored.Holding) Kind {
	switch {
	case s.Kind != 0:
		return Kind(s.Kind)
	case s.Collection != "":
		return Parameter
	case s.ValueName != "":
		return GameRecord
	case s.Instance.GetComponent() == "":
		return Actor
	default:
		return Instance
	}
}
