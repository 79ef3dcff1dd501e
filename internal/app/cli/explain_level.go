package cli

import (
	"cmp"

	"github.com/coppice/coppice/internal/query/inspect"
)

// printRoster gives a row for each part of each actor, and names the actor on all of them so that grep finds them.
func (a *app) printRoster(roster *inspect.Roster) {
	a.printf("level %s has %s", word(roster.Level), count(len(roster.Actors), "actor"))
	if len(roster.Actors) == 0 {
		return
	}
	rows := [][]string{{"ACTOR", "CLASS", "PART", "SOURCE", "SAVES"}}
	for _, actor := range roster.Actors {
		for _, part := range actor.Parts {
			saves := "yes"
			if !part.Saves {
				saves = "no: " + part.WhyNot
			}
			class := cmp.Or(actor.Class, "-")
			rows = append(rows, []string{word(actor.Actor), class, describePart(actor, part), part.From, saves})
		}
	}
	a.printTable(rows)
}

func describePart(actor inspect.RosterEntry, part inspect.SavedPart) string {
	switch {
	case part.Part == "actor" && actor.Spawned:
		return "spawned actor"
	case part.Part == "actor" && actor.Home != "":
		return "actor from " + word(actor.Home)
	case len(part.Names) == 0, part.Names[0] == part.Part && len(part.Names) == 1:
		return part.Part
	default:
		return part.Part + ": " + someOf(part.Names)
	}
}
