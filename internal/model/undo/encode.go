package undo

import (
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
	encoded.Cancelled = p.Cancelled
	encoded.Left = p.Left
	for i := range p.Changes {
		c := &p.Changes[i]
		encoded.Holdings = append(encoded.Holdings, c.Now.encode(), c.Target.encode())
		encoded.Terms = append(encoded.Terms, &stored.Terms{
			Group: c.Group, Undoes: c.Undoes,
			AnchorLevel: c.Anchor.Level, AnchorActor: c.Anchor.Actor, AnchorPresence: c.Anchor.Presence,
		})
	}
	return encoded
}

// Decode is the reverse of [Plan.Encode].
func Decode(encoded *stored.Plan) *Plan {
	if encoded == nil {
		return nil
	}
	p := &Plan{Through: encoded.Through, Epoch: encoded.Epoch, Manifest: design.HashFrom(encoded.Manifest)}
	p.Cancelled = encoded.Cancelled
	p.Left = encoded.Left
	for pair := encoded.Holdings; len(pair) >= 2; pair = pair[2:] {
		p.Changes = append(p.Changes, Change{Now: decodeHolding(pair[0]), Target: decodeHolding(pair[1])})
	}
	for i, terms := range encoded.Terms {
		c := &p.Changes[i]
		c.Group = terms.Group
		c.Undoes = terms.Undoes
		c.Anchor = Anchor{Level: terms.AnchorLevel, Actor: terms.AnchorActor, Presence: terms.AnchorPresence}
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
		s.Origin = h.Actor.Origin
	}
	s.CustomCount = detail.CustomCount
	if h.Whole != nil {
		s.Basis = &stored.Basis{
			Design: h.Whole.Design.Bytes(), Actor: h.Whole.Actor, Component: h.Whole.Component,
			Fingerprint: h.Whole.Fingerprint.Bytes(),
		}
	}
	// A repair places an area or a trigger anew, so it needs no carriage.
	if a := h.Area; h.Kind == Area {
		s.Area = &stored.Area{Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed, Mark: a.Mark}
	}
	if t := h.Trigger; h.Kind == Trigger {
		s.Trigger = &stored.Trigger{
			Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed, Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit,
		}
	}
	return s
}

func decodeHolding(s *stored.Holding) Holding {
	i := s.Instance
	h := Holding{
		Site: Site{
			Kind: kindOf(s), Level: s.Level, Table: world.TableID{Actor: i.Actor, Component: i.Component, Mesh: i.Mesh}, List: world.List(s.List),
			Value: world.ParameterID{Collection: s.Collection, Name: s.ValueName},
		},
		InPlay: s.InPlay, Parameter: world.CollectionValue{Value: s.Parameter}, GameRecord: s.GameRecord, Player: s.Player,
	}
	if h.Kind == Instance { // Sites are compared, and the key of the origin is not the zero key of the others.
		h.Key = world.KeyOf(geom.At(i.At), i.Nth)
	}
	switch a, t := s.Area, s.Trigger; {
	case s.Actor != nil:
		h.Actor = &world.Actor{Seq: s.Seq, State: s.Actor, Origin: s.Origin}
	case a != nil:
		h.Area = world.Area{Seq: s.Seq, Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed, Mark: a.Mark}
	case t != nil:
		h.Trigger = world.Trigger{
			Seq: s.Seq, Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed,
			Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit,
		}
	case h.Kind == Parameter:
		h.Parameter.Seq = s.Seq
	default:
		h.Record = world.Record{Seq: s.Seq, Removed: s.Removed, Timed: s.RemovedAt != nil, RemovedAt: s.GetRemovedAt()}
	}
	if s.HasDetail {
		detail := world.Looks{To: i.To, Rotation: i.Rotation, Scale: i.Scale, Custom: i.Custom, Animation: i.Animation, ID: i.Id}.Detail()
		detail.Values, detail.Origin, detail.Was = i.Values, i.Origin, s.Was
		detail.ChangedAt = i.ChangedAt
		detail.UID = i.Uid
		detail.CustomCount = s.CustomCount
		h.Record.Detail = &detail
	}
	if b := s.Basis; b != nil {
		h.Whole = &world.Basis{
			Design: design.HashFrom(b.Design), Actor: b.Actor, Component: b.Component,
			Fingerprint: design.HashFrom(b.Fingerprint),
		}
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
