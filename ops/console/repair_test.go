//go:build browser

package console_test

import (
	"fmt"
	"testing"

	"github.com/coppice/coppice/internal/test/servicetest"
)

const forest = "/#world=valley&level=Forest&"

// nudge moves an orchard tree of the last row.
func (v *valley) nudge(player string, tree int, by float64) {
	x, y := apple(felledTrees + tree)
	v.play(player, `"instance_changed": {"actor": "Foliage", "component": "Apples", "at": %s, "to": %s}`, placeJSON(x, y), placeJSON(x+by, y))
}

func (b tab) confirm(reason string) {
	b.t.Helper()
	b.until(`!document.getElementById('apply').disabled`)
	b.write("#operator", "desk")
	b.write("#reason", reason+"\r")
}

func TestAPlaceIsPutBack(t *testing.T) {
	t.Parallel()
	v := newValley(t, "vandal")
	b := open(t, v.HTTPURL())
	b.counts("removed", felledWild()+felledTrees+1)
	dragOverOrchard(b)
	b.press("#who", "Put this place back")
	b.write("#revert-to", "evening\r")
	// The stumps, the moved tree and the neighbour's second planting.
	b.counts("restored", felledTrees+3)
	b.draws(-1800, 100, "added")
	b.write("#revert-to", "3")
	b.until(`document.getElementById('confirm').hidden`)
	b.write("#revert-to", "evening\r")
	b.shows("#summary", "back to slot evening")
	b.reopen()
	b.confirm("Ticket 7")
	b.shows("#outcome", fmt.Sprintf("Put back %d changes", felledTrees+3))
	b.shows("#made", "Put a place back to slot evening")
	b.counts("removed", felledWild())
	if got := v.apples(); len(got.Removed)+len(got.Changed) != 0 || len(got.Added) != 1 {
		t.Errorf("after the revert the orchard differs by %v, want one planting", got)
	}
}

func TestARepairTellsWhatItDid(t *testing.T) {
	t.Parallel()
	v := newValley(t, "vandal")
	for tree := 1; tree <= 3; tree++ {
		v.nudge("mover", tree, 50)
	}
	v.send(servicetest.Event(t, `{"player": "mover", "player_changed": {"values": {"gold": 9}}}`))
	b := open(t, v.HTTPURL()+forest+"tab=rollback&player=mover")
	b.shows("#apply", "Roll back 3 changes")
	b.shows("#summary", "Left out: 1 event")

	t.Log("A neighbour touches two of the three.")
	v.nudge("neighbour", 1, 60)
	v.nudge("neighbour", 2, 60)
	b.confirm("Ticket 1")
	b.shows("#outcome h3", "Rolled back 1 change")
	b.until(`document.activeElement.id === 'outcome'`)

	t.Log("The link is then that of the rollback.")
	b.reopen()
	b.shows("#made", "Rolled back mover", "desk", "Ticket 1", "It wrote 1 event")
	b.until(`!document.getElementById('rollback').textContent.includes('nothing has changed yet')`)
	id := evaluate[string](b, `document.querySelector('#made code').textContent`)
	b.linkHas("done=" + id)

	t.Log("Ticking the box keeps the form. A conflict has its place.")
	b.press("#summary", "New preview")
	x, y := apple(felledTrees + 1)
	b.shows("#listing", "Conflicts, left alone", fmt.Sprintf("Forest · %.0f, %.0f, 0", east+x, south+y))
	b.write("#operator", "second desk")
	b.write("#reason", "half a thought")
	b.tick("#force")
	b.shows("#apply", "Roll back 2 changes")
	b.until(`document.getElementById('operator').value === 'second desk' && document.getElementById('reason').value === 'half a thought'`)

	t.Log("If nothing is left of a plan, nothing is logged.")
	v.nudge("neighbour", 1, 70)
	v.nudge("neighbour", 2, 70)
	seq := v.seq()
	b.confirm("Ticket 2")
	b.shows("#outcome", "Nothing was changed")
	if v.seq() != seq {
		t.Errorf("the empty rollback took the log from seq %d to %d", seq, v.seq())
	}

	t.Log("A stale preview has a way on.")
	b.press("#outcome", "Preview again")
	b.shows("#summary", fmt.Sprint("As of seq ", seq))
	v.send(servicetest.Event(t, `{"slot_saved": {"slot": "noon"}}`))
	v.Write("valley", servicetest.Event(t, `{"slot_loaded": {"slot": "noon"}}`))
	b.confirm("Ticket 2")
	b.shows("#outcome", "after the preview")
	b.press("#outcome", "Preview again")
	b.confirm("Ticket 2")
	b.shows("#outcome", "Rolled back 2 changes")

	t.Log("So has a finished undo, and the list marks what it reversed.")
	b.press("#made", "Undo")
	b.shows("#summary", "Preview of an undo")
	b.confirm("Ticket 3")
	b.shows("#outcome", "Undid 2 changes")
	b.shows("#rollbacks article:nth-of-type(2)", "Ticket 2", "undone")
	b.press("#summary", "New preview")
	b.shows("#summary", "nothing has changed yet")
	b.press("#summary", "Take those too")
	b.shows("#listing", "mover", "gold 9 → none")
}

func TestALinkNeverWidensARepair(t *testing.T) {
	t.Parallel()
	v := newValley(t, "vandal")
	b := open(t, "about:blank")
	for link, want := range map[string]string{
		"until=2040-01-01":                        "a rollback needs a filter",
		"not-player=neighbour":                    "a rollback needs a filter",
		"player=vandal&force=off":                 "Conflicts, left alone",
		"player=vandal&force=no":                  "The link has force=no",
		"player=vandal&colour=red":                `no filter or setting "colour"`,
		"not-since=2026-01-01":                    `no filter or setting "not-since"`,
		"box=1,2,3":                               "has 3 numbers",
		"near=12,000,30,000":                      "a comma within a number",
		"type=tree_felled":                        "not a type of event",
		"mode=revert&to=5":                        "a revert needs a place",
		"mode=revert&to=5&not-area=Homestead":     "can't leave a place out",
		"mode=revert&to=5&area=Homestead&shard=x": "does not use shard",
	} {
		b.navigate("about:blank")
		b.navigate(v.HTTPURL() + forest + "tab=rollback&" + link)
		b.shows("#preview", want)
	}

	t.Log("A blank operator is refused.")
	b.navigate(v.HTTPURL() + forest + "tab=rollback&player=vandal")
	b.shows("#apply", "Roll back 60 changes")
	b.write("#operator", "  ")
	b.write("#reason", "Ticket 4\r")
	b.until(`document.activeElement.id === 'operator' && !document.activeElement.validity.valid`)
}
