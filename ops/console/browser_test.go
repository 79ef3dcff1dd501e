//go:build browser

package console_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/coppice/coppice/events"
)

var screenshot = flag.String("screenshot", "", "write the manual's picture to this `file`")

// No name can hold the escape character itself, but this one holds a right-to-left override.
const (
	hostile      = `<img src=x onerror="document.title='run'"> \x1b[2J` + "\u202e"
	hostileShown = `<img src=x onerror="document.title='run'"> \x1b[2J\u202e`
)

// apples returns how the orchard's component differs from its design.
func (v *valley) apples() *events.ComponentState {
	state, err := v.Client.State(v.t.Context(), "valley", &events.StateRequest{Level: "Forest"})
	if err != nil {
		v.t.Fatal(err)
	}
	components := state.Levels[0].Components
	return components[slices.IndexFunc(components, func(c *events.ComponentState) bool { return c.Component == "Apples" })]
}

func dragOverOrchard(b tab) {
	b.press("#tools", "Select box")
	left, top := b.pixel(-2100, -1400)
	right, bottom := b.pixel(1900, 1500)
	b.drag(left, top, right, bottom)
}

func TestTheOrchardTicket(t *testing.T) {
	t.Parallel()
	t.Run("Chromium", func(t *testing.T) { workTheOrchardTicket(t, tab{startChromium(t), t}) })
	t.Run("Firefox", func(t *testing.T) { workTheOrchardTicket(t, tab{startFirefox(t), t}) })
}

func workTheOrchardTicket(t *testing.T, b tab) {
	v := newValley(t, hostile)
	b.navigate(v.HTTPURL())
	treeX, treeY := apple(23)
	others := felledWild() + 1
	b.counts("removed", others+felledTrees)
	b.draws(treeX, treeY, "removed")

	t.Log("One stump's story names the vandal, as typed.")
	b.click(b.pixel(treeX, treeY))
	b.shows("#story", "SM_Apple", "now removed", hostileShown)

	t.Log("So does a box over the orchard, which leaves the woodcutters out.")
	dragOverOrchard(b)
	b.until(`document.querySelectorAll('#who article').length === 2`)
	b.shows("#who article:first-of-type", hostileShown, fmt.Sprintf("%d instances removed", felledTrees))
	b.shows("#who article:last-of-type", "neighbour", "4 events")

	t.Log("Before and after.")
	b.press("#who article", "Before")
	b.counts("removed", felledWild()/2)
	b.draws(treeX, treeY, "tone-1")
	b.press("#who article", "After")
	b.counts("removed", felledWild()/2+felledTrees)
	b.draws(treeX, treeY, "removed")

	t.Log("The preview changes nothing, and has a link.")
	b.press("#who article", "Roll back")
	b.counts("restored", felledTrees)
	b.reopen()
	b.counts("restored", felledTrees)
	b.counts("conflict", 1)
	b.shows("#preview", "Conflicts, left alone", "neighbour")
	b.shows("#terms", hostileShown)
	if got := len(v.apples().Removed); got != felledTrees+1 {
		t.Fatalf("after the preview %d apple trees are gone, want %d", got, felledTrees+1)
	}

	t.Log("Forced, it would take the neighbour's move too.")
	b.tick("#force")
	b.counts("restored", felledTrees+1)
	b.shows("#preview", "Conflicts, overridden")
	evaluate[bool](b, "(history.back(), true)")
	b.counts("restored", felledTrees)

	t.Log("Applied, it brings the orchard back and leaves the neighbour's work.")
	b.write("#operator", "support-3")
	b.write("#reason", "<b>Ticket 4821</b>\r")
	b.shows("#outcome", fmt.Sprintf("Rolled back %d changes", felledTrees))
	b.counts("removed", others)
	b.draws(treeX, treeY, "tone-1")
	b.shows("#rollbacks", "support-3", "<b>Ticket 4821</b>")
	if got := v.apples(); len(got.Removed) != 1 || !slices.Equal(got.Removed[0].At, placeAt(apple(orchardTrees-1))) ||
		len(got.Added) != 2 || len(got.Changed) != 1 || !slices.Equal(got.Changed[0].To, placeAt(-1820, 1280)) {
		t.Fatalf("after the rollback the orchard differs by %v, want only the neighbour's changes", got)
	}

	t.Log("Undone, it is felled again.")
	b.press("#rollbacks", "Undo")
	b.shows("#preview", "Preview of an undo")
	b.confirm("Wrong ticket")
	b.shows("#outcome", "Undid")
	b.counts("removed", others+felledTrees)

	if evaluate[bool](b, `document.title === 'run' || document.querySelector('aside img, #filter img') !== null`) {
		t.Error("the vandal's name became markup")
	}
}

func TestTheRestOfThePage(t *testing.T) {
	t.Parallel()
	v := newValley(t, "vandal")
	b := open(t, v.HTTPURL())
	removed := felledWild() + felledTrees + 1
	b.counts("removed", removed)
	for layer, want := range map[string]int{"moved": 1, "added": 2, "actor": 2, "spawned": 1, "areas": 2, "triggers": 1} {
		b.counts(layer, want)
	}

	t.Log("Live follows the world.")
	v.play("latecomer", `"actor_destroyed": {"actor": "Well"}`)
	b.counts("destroyed", 1)
	b.shows("#who", "latecomer")

	t.Log("The slider and play go through time.")
	b.chromium().do(chromedp.Focus("#slider"))
	b.keys(kb.Home)
	b.counts("removed", 0)
	b.press("#timeline", "Play")
	b.counts("removed", removed)
	b.shows("#play", "Play")

	t.Log("Terms narrow the heat map, and can be negated.")
	b.press("#tools", "Heat map")
	b.write("#term", "vandal\r")
	b.counts("heat", felledTrees+1)
	b.choose("#trait", "area")
	b.write("#term", "Homestead\r")
	b.shows("#terms", "Homestead")
	b.press("#terms li", "is")
	b.counts("heat", 6)
	b.shows("#who article:first-of-type", "neighbour")

	t.Log("The keyboard works the map.")
	b.chromium().do(chromedp.Navigate(fmt.Sprintf("%s/#world=valley&level=Forest&camera=%f,%f,3000", v.HTTPURL(), east+2750, south-500)), chromedp.Focus("#map"))
	b.keys("\r")
	b.shows("#story", "Farmhouse", "as designed")
	b.keys(strings.Repeat(kb.ArrowDown, 5) + kb.ArrowLeft + "b" + strings.Repeat(kb.ArrowDown, 4) + kb.ArrowRight + kb.ArrowRight + "b")
	b.until(`[...document.querySelectorAll('#who h3')].map((e) => e.textContent).join() === 'neighbour'`)

	t.Log("Slots are paged and compared.")
	b.press("#tabs", "Slots")
	b.press("#slot-list", "Inspect")
	b.shows("#inspector", fmt.Sprintf("1 to 25 of %d", removed+4))
	b.press("#inspector", "Next")
	b.shows("#inspector", "26 to 50")
	b.choose("#against", "evening")
	b.shows("#inspector", fmt.Sprintf("1 to 25 of %d", felledWild()/2+felledTrees+3), "only in morning")
	b.choose("#against", "\n")
	b.shows("#inspector", "1 to 1 of 1", "Well", "only now")
}

func TestThePageRefusesBadInput(t *testing.T) {
	t.Parallel()
	v := newValley(t, "vandal")
	// Without a level the page would pick one a moment later, and that dismisses a notice.
	b := open(t, v.HTTPURL()+"/#world=valley&level=Forest&tab=rollback")
	b.shows("#preview", "A rollback needs a filter")
	for text, cause := range map[string]string{
		"03/04/2026":       "is ambiguous",
		"2026-02-30":       "is not a time",
		"2025-10-26 02:30": "showed it twice",
		"2025-03-30 02:30": "skipped it",
		"2001-01-01 01:00": "2001-01-01T01:00:00+01:00 is before world valley began",
		"999999":           "no seq 999999",
	} {
		b.write("#go-to", text+"\r")
		b.shows("#notice", cause)
	}
	b.navigate(v.HTTPURL() + "/#world=nowhere")
	b.shows("#notice", `there is no world "nowhere"`)
}

func TestThePictureInTheManual(t *testing.T) {
	t.Parallel()
	v := newValley(t, "mallory-13")
	b := open(t, fmt.Sprintf("%s/#world=valley&level=Forest&camera=%f,%f,9000", v.HTTPURL(), east-200, south+100))
	b.counts("areas", 2)
	dragOverOrchard(b)
	b.until(`document.querySelectorAll('#who article').length === 2 && document.querySelector('#events bdi').textContent === 'neighbour'`)
	b.press("header", "◐")
	b.until(`getComputedStyle(document.documentElement).colorScheme === 'dark'`)
	b.draws(2100, 1650, "ground")

	i := newIsland(t, start(t), 10, 30_000)
	around := func(x, y, radius float64) [][]float64 {
		return slices.DeleteFunc(slices.Clone(i.trees), func(at []float64) bool { return math.Hypot(at[0]-x, at[1]-y) > radius })
	}
	i.fell("birch-41", around(23_000, 7000, 1800)...)
	before := i.fell("rowan-8", around(15_000, 18_000, 1300)...)
	i.fell("mallory-13", around(10_500, 9500, 1700)...)
	b.navigate(fmt.Sprintf("%s/#world=island&camera=14000,11500,19000&box=8000,7000,13000,12000&tab=rollback&mode=revert&to=%d", i.HTTPURL(), before))
	b.counts("restored", len(around(10_500, 9500, 1700)))
	b.counts("cells", 100)
	b.until(`await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))`)
	if *screenshot != "" {
		b.chromium().screenshot(*screenshot)
	}
}
