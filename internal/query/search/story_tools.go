package search

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Tool tells what happened to an area or a trigger itself. carrier may be empty, and written is its record's seq, or 0.
func (t *Teller) Tool(tool grid.Thing, carrier string, written uint64, account *Account) error {
	writes := traits.Writes_area
	if tool.Of == events.Renamed_trigger {
		writes = traits.Writes_trigger
	}
	types := []string{kinds.ToolsReset.Name}
	for _, kind := range kinds.All {
		if kind.Writes == writes {
			types = append(types, kind.Name)
		}
	}
	if carrier != "" {
		if err := t.readRoutes([]string{carrier}); err != nil {
			return err
		}
	}
	search := t.ofTypes(types...)
	search.NewestFirst = true
	for hit, err := range t.index.Hits(search) {
		if err != nil {
			return err
		}
		if cutToTool(hit.Fact, tool.Of, func(a records.Address) bool { return t.isTool(a, hit.Seq, tool, carrier) }) {
			account.Add(hit.Stamped())
		}
		if account.Cut || t.err != nil {
			break
		}
	}
	if _, err := t.anchor(account, written, false); err != nil {
		return err
	}
	return t.err
}

// isTool reports whether a logged address is a tool's, in its own level or in one that its carrier has been in.
func (t *Teller) isTool(logged records.Address, seq uint64, tool grid.Thing, carrier string) bool {
	today := t.follow(logged, seq, way{})
	if t.isOf(today, tool) || today.Name != tool.Name || carrier == "" {
		return t.isOf(today, tool)
	}
	carried := t.addresses(records.Address{Thing: actorIn(logged.Level, carrier)}, seq, false)
	return slices.ContainsFunc(carried, func(a records.Address) bool { return t.isIn(a, tool.Level) })
}

// cutToTool reports whether a fact concerns a wanted area or trigger, and takes any others out of it.
func cutToTool(fact *events.Event, of events.Renamed_Value, isWanted func(records.Address) bool) bool {
	reset := fact.GetToolsReset()
	if reset == nil {
		logged, isTool := toolOf(fact)
		return isTool && isWanted(logged)
	}
	isOther := func(entry *events.UndoneTool) bool {
		return !isWanted(records.Address{Thing: grid.Thing{Of: of, Level: fact.Level, Name: entry.Name}})
	}
	if of == events.Renamed_area {
		reset.Areas = slices.DeleteFunc(reset.Areas, isOther)
		reset.Triggers = nil
	} else {
		reset.Areas = nil
		reset.Triggers = slices.DeleteFunc(reset.Triggers, isOther)
	}
	return len(reset.Areas)+len(reset.Triggers) > 0
}
