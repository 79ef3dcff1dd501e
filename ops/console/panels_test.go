//go:build browser

package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestTheInspector(t *testing.T) {
	t.Parallel()
	s := start(t)
	write := func(body string) uint64 { return s.Write("farm", servicetest.Event(t, "{%s}", body)).Seq }
	write(`"rules_set": {"handlers": {"audio": {}}, "parameter_collections": ["Weather"]}`)
	write(`"level": "Yard", "design_set": {"design": {"collections": [{"name": "Weather", "parameters": [{"name": "Fog", "scalar": 0.25}]}], "actors": [
		{"name": "Radio", "class": "BP_Radio", "at": [0, 0, 0], "values": {"station": "news", "volume": 3}, "targets": {"audio": [{"name": "Speaker", "asset": {"name": "S_Song", "length": 900}}]}},
		{"name": "Foliage", "components": [{"name": "Pines", "mesh": "SM_Pine", "instances": [{"at": [500, 0, 0]}, {"at": [900, 0, 0]}]}]}]}}`)
	write(`"level": "Yard", "actor_changed": {"actor": "Radio", "values": {"volume": 9}}`)
	write(`"level": "Yard", "sound_changed": {"actor": "Radio", "component": "Speaker", "playback": "playing"}`)
	write(`"level": "Yard", "component_added": {"actor": "Foliage", "component": "Crops", "mesh": "SM_Wheat"}`)
	write(`"level": "Yard", "collection_changed": {"collection": "Weather", "values": [{"name": "Fog", "scalar": 1}]}`)
	write(`"level": "Yard", "instance_changed": {"actor": "Foliage", "component": "Pines", "at": [500, 0, 0], "to": [600, 0, 0]}`)
	saved := write(`"slot_saved": {"slot": "noon"}`)

	b := open(t, s.HTTPURL()+"/#world=farm&tab=slots&slot=noon&page=9")
	b.shows("#inspector", fmt.Sprint("noon at seq ", saved), "1 to 4 of 4", "Foliage / Crops · added component", "Weather / Fog", "Foliage / Pines")
	b.tick("#inspector summary")
	b.fieldIs("#inspector", "≠ volume|3|9")
	b.fieldIs("#inspector", "station|news|news")
	b.fieldIs("#inspector", "≠ playback|–|playing")

	t.Log("A comparison with the present follows it, and an open record stays open.")
	b.choose("#against", "\n")
	b.shows("#inspector", "Their records are the same")
	write(`"level": "Yard", "sound_changed": {"actor": "Radio", "component": "Speaker", "playback": "paused"}`)
	b.tick("#inspector summary")
	felled := write(`"level": "Yard", "instance_removed": {"actor": "Foliage", "component": "Pines", "at": [900, 0, 0]}`)
	b.shows("#inspector", fmt.Sprint("now at seq ", felled), "removed instance", "only now")
	b.fieldIs("#inspector", "≠ playback|–|playing|paused")

	t.Log("So does a slot that is overwritten.")
	b.choose("#against", "")
	b.shows("#inspector", "1 to 4 of 4")
	saved = write(`"slot_saved": {"slot": "noon"}`)
	b.shows("#inspector", fmt.Sprint("noon at seq ", saved), "1 to 5 of 5")

	t.Log("A story has its thing's record too.")
	b.click(b.pixelAt(600, 0))
	b.fieldIs("#told", "≠ at|500, 0, 0|600, 0, 0")

	b.navigate(s.HTTPURL() + "/#world=farm&tab=slots&colour=red")
	b.shows("#slot-list", `no filter or setting "colour"`)
}

func TestThePagesOfAPlayerAndOfTheWorld(t *testing.T) {
	t.Parallel()
	i := newIsland(t, start(t), 2, 10)
	i.fell("ann", i.trees...)
	i.Write("island",
		servicetest.Event(t, `{"player": "ann", "player_changed": {"values": {"gold": 12}}}`),
		servicetest.Event(t, `{"shard_started": {"lease": 600}}`),
		servicetest.Event(t, `{"level": "Cell_1_1", "level_entered": {"by": "stream_in"}}`))
	b := open(t, i.HTTPURL())
	b.press("#who h3", "ann")
	b.fieldIs("#player-record", "gold|12")
	b.shows("#activity", i.cellOf(i.trees[0]), i.cellOf(i.trees[1]), "The whole world · 1 event")
	i.Write("island", servicetest.Event(t, `{"player": "ann", "player_changed": {"add": {"gold": 1}}}`))
	b.fieldIs("#player-record", "gold|13")
	b.shows("#activity", "The whole world · 2 events")

	b.press("#activity", "Roll back")
	b.confirm("Ticket 9")
	b.shows("#outcome", "Rolled back 11 changes")
	b.press("#tabs", "World")
	b.shows("#shards", "test", "lease of 600 s", "In Cell_1_1")
	b.press("#actions", "desk (no login) · rolled back")
	b.shows("#made", "Ticket 9")
}

func TestATimeReadsAlikeWhicheverAnswerGaveIt(t *testing.T) {
	t.Parallel()
	b := open(t, newValley(t, "vandal").HTTPURL())
	for given, want := range map[string]string{"51.49397": ":51.493970 ", "51.493970": ":51.493970 ", "51.4": ":51.400000 ", "51.400": ":51.400000 ", "51": ":51 "} {
		shown := evaluate[string](b, `import('/console/wording.js').then(({exactTime}) => exactTime('2030-01-31T18:00:%sZ'))`, given)
		if !strings.Contains(shown, want) {
			t.Errorf("second %s is shown as %s, want %q in it", given, shown, want)
		}
	}
}

func TestNoPressIsLostInLive(t *testing.T) {
	t.Parallel()
	v := newValley(t, "vandal")
	b := open(t, v.HTTPURL())
	for n, button := range []string{"#events li:first-child button", "#who article:first-of-type .small"} {
		b.counts("design", len(v.wild)+orchardTrees-felledWild()-felledTrees-2)
		b.until(`document.getElementById('live').ariaPressed === 'true' && document.querySelector(%q)`, button)
		at := evaluate[[2]float64](b, `(() => {
			const button = document.querySelector(%q);
			button.scrollIntoView({block: 'center'});
			const {left, top} = button.getBoundingClientRect();
			return [left + 8, top + 8];
		})()`, button)
		// The news comes while the button is held, and would put other rows in its place.
		b.chromium().do(chromedp.MouseEvent("mousePressed", at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
		for gold := range 100 {
			v.play(fmt.Sprint("newcomer", n), `"actor_changed": {"actor": "Well", "values": {"gold": %d}}`, gold)
		}
		b.shows("#moment", fmt.Sprintf("seq %d of", v.seq()))
		b.chromium().do(chromedp.MouseEvent("mouseReleased", at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
		b.linkHas("at=")
		b.shows("#who", fmt.Sprint("newcomer", n))

		t.Log("At a held moment, the slider's end still follows the world.")
		v.play("latecomer", `"actor_changed": {"actor": "Well", "values": {"late": %d}}`, n)
		b.shows("#moment", fmt.Sprint("of ", v.seq()))
		b.until(`document.querySelector('#events small')?.textContent.startsWith(document.getElementById('to').textContent)`)
		b.press("#timeline", "Live")
	}
}
