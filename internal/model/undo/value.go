package undo

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// ValueSites lists the sites that a fact writes of what belongs to no actor: a
// collection's parameters, or one of the world's own game records.
func ValueSites(fact *events.Event) []Site {
	if record := fact.GetGameRecordSet(); record != nil && record.Actor == "" {
		return []Site{{Value: world.ParameterID{Name: record.Key}}}
	}
	var sites []Site
	for _, parameter := range fact.GetCollectionChanged().GetValues() {
		sites = append(sites, Site{Level: fact.Level, Value: world.ParameterID{Collection: fact.GetCollectionChanged().Collection, Name: parameter.Name}})
	}
	return sites
}

// IsValue reports whether the site is a collection's parameter or one of the world's game records.
func (s Site) IsValue() bool { return s.Value.Name != "" }

func readValue(w *world.World, site Site) Holding {
	h := Holding{Site: site}
	if site.Value.Collection != "" {
		h.Parameter = w.Level(site.Level).Collections.At(site.Value)
	} else if i := slices.IndexFunc(w.GameRecords, func(r *events.GameRecord) bool { return r.Key == site.Value.Name }); i >= 0 {
		h.GameRecord = w.GameRecords[i]
	}
	return h
}

func (h *Holding) valueContent() proto.Message {
	switch {
	case h.GameRecord != nil:
		return h.GameRecord
	case h.Parameter.Value != nil:
		return h.Parameter.Value
	default:
		return nil
	}
}

func (h *Holding) valueStanding() events.Standing_Value {
	switch {
	case h.valueContent() != nil:
		return events.Standing_changed
	case h.Value.Collection == "":
		return events.Standing_gone
	default:
		return events.Standing_as_designed
	}
}
