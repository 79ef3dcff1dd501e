//go:build browser

package console_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/demo"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestAStreamedMapIsOneView(t *testing.T) {
	t.Parallel()
	const trees, felled = 55_000, 25
	i := newIsland(t, start(t), 8, trees)
	beforeRegrid := i.fell("dee", i.trees[:felled]...)
	b := open(t, i.HTTPURL())
	b.linkHas("map=Isle")
	for layer, want := range map[string]int{"cells": 64, "areas": 1, "removed": felled, "design": trees - felled} {
		b.counts(layer, want)
	}
	b.shows("#events", i.cellOf(i.trees[0]), i.cellOf(i.trees[1]))
	b.press("#tools", "Heat map")
	b.counts("heat", felled)

	t.Log("After Fit no tool covers a corner.")
	for _, corner := range [][2]float64{{0, 0}, {0, islandSide}, {islandSide, 0}, {islandSide, islandSide}} {
		x, y := b.pixelAt(corner[0], corner[1])
		b.until(`document.elementFromPoint(%f, %f).id === 'map'`, x, y)
	}

	t.Log("A click just off a cross's centre gives that tree, among standing ones.")
	clickBeside := func(tree []float64) {
		x, y := b.pixelAt(tree[0], tree[1])
		b.click(x+2, y)
	}
	for _, tree := range i.trees[:felled] {
		clickBeside(tree)
		b.shows("#told", fmt.Sprintf("at %g, %g, 0", tree[0], tree[1]), "now removed", "dee")
	}

	t.Log("Its neighbours are on offer, and a hidden layer is passed over.")
	b.press("#choices li:nth-child(2)", "SM_Pine")
	b.shows("#told", "now as designed", "Nobody has touched it")
	b.press("#legend", "Removed")
	clickBeside(i.trees[0])
	b.until(`!document.getElementById('choices').textContent.includes('removed')`)
	b.press("#legend", "Removed")

	t.Log("A moment before a regrid has its own cells, and its trees keep their stories.")
	i.cut(5, &events.Rename{Of: events.Renamed_grid, From: "Isle"})
	b.counts("cells", 25)
	b.write("#go-to", fmt.Sprint(beforeRegrid, "\r"))
	b.counts("cells", 64)
	for _, tree := range i.trees[:3] {
		clickBeside(tree)
		b.shows("#told", fmt.Sprintf("at %g, %g, 0", tree[0], tree[1]), "now removed", i.cellOf(tree))
	}

	t.Log("A preview covers every cell, and its rows name theirs.")
	b.press("#tabs", "History")
	b.press("#who article", "Roll back")
	b.counts("restored", felled)
	b.shows("#listing", i.cellOf(i.trees[0]), i.cellOf(i.trees[1]))
}

func TestTheLegendCountsAsThePreviewDoes(t *testing.T) {
	t.Parallel()
	const felled = 4000
	i := newIsland(t, start(t), 2, felled)
	i.fell("dee", i.trees...)
	b := open(t, i.HTTPURL()+"/#world=island&player=dee&tab=rollback")
	b.shows("#apply", "Roll back 4,000 changes")
	b.counts("restored", felled)
}

func TestARenamedLevelKeepsItsPast(t *testing.T) {
	t.Parallel()
	v := newValley(t, "vandal")
	before := v.seq()
	b := open(t, v.HTTPURL())
	b.linkHas("level=Forest")
	hash, err := v.Client.StageDesign(t.Context(), "valley", v.design(), nil)
	must(t, err)
	hash, err = v.Client.StageManifest(t.Context(), "valley", &events.Manifest{
		Levels: map[string]string{"Wood": hash}, Renames: []*events.Rename{{Of: events.Renamed_level, From: "Forest", To: "Wood"}},
	})
	must(t, err)
	v.send(servicetest.Event(t, `{"design_set": {"manifest": %q}}`, hash))

	b.linkHas("level=Wood")
	b.reopen()
	b.shows("#who", "vandal")
	b.write("#go-to", fmt.Sprint(before, "\r"))
	b.shows("#moment", fmt.Sprintf("seq %d of %d", before, before+1))
	b.counts("removed", felledWild()+felledTrees+1)
	b.click(b.pixel(apple(23)))
	b.shows("#told", "Wood", "now removed", "vandal")
}

func TestTheDemosOrchardCanBeFound(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	ended := make(chan error)
	go func() {
		err := demo.Run(ctx, demo.Options{Out: out, Keep: true, Seed: 1})
		out.CloseWithError(err)
		ended <- err
	}()
	defer func() {
		stop()
		must(t, <-ended)
	}()
	var url string
	for lines := bufio.NewScanner(printed); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://\S+`).FindString(lines.Text())
	}
	go io.Copy(io.Discard, printed) //nolint:errcheck // Run's own error is checked.

	b := open(t, url+"/#camera=-2000,-2000,4000")
	b.counts("gone", 24)
	b.click(b.pixelAt(-2000, -2600))
	b.shows("#told", "SM_Birch", "now gone", "dee")

	t.Log("The marks keep to the filter's span, which then has what has regrown too.")
	b.choose("#trait", "until")
	b.write("#term", "1d ago\r")
	b.until(`Number(document.querySelector('#legend-gone .count')?.textContent) > 24`)
	b.until(`!(await import('/console/gone.js')).goneThings().some(({story}) => story.instance?.added)`)
}

func TestThePageFitsAPhone(t *testing.T) {
	t.Parallel()
	v := newValley(t, "a-player-with-a-rather-long-name-indeed-0123456789")
	b := open(t, "about:blank")
	b.chromium().do(chromedp.EmulateViewport(390, 800))
	for tab, text := range map[string]string{"history": "Who did what", "rollback": "Changes", "slots&slot=morning": "What it holds", "overview": "Shards"} {
		b.navigate(v.HTTPURL() + "/#world=valley&since=2020-01-01&tab=" + tab)
		b.shows("aside", text)
		if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > 390 {
			t.Errorf("with %s the page is %d pixels wide", tab, width)
		}
	}
}

func TestWhatThePageShowsCanBePasted(t *testing.T) {
	t.Parallel()
	const felled = 1500
	i := newIsland(t, start(t), 2, felled)
	for trees := range slices.Chunk(i.trees, 500) {
		i.fell("bob", trees...)
	}
	b := open(t, i.HTTPURL())
	b.write("#go-to", "1,234\r")
	b.shows("#moment", "seq 1,234 of")
	shown := evaluate[string](b, `document.getElementById('moment').textContent`)
	for text, want := range map[string]int{shown: 1233, evaluate[string](b, `document.querySelector('#moment b').textContent`): felled} {
		b.write("#go-to", "1\r")
		b.counts("removed", 0)
		b.write("#go-to", text+"\r")
		b.counts("removed", want)
	}

	near := fmt.Sprintf("%g, %g, 1", i.trees[7][0], i.trees[7][1])
	for n, term := range [][2]string{{"player", "bob "}, {"since", "1h30m ago"}, {"until", shown}, {"near", near}} {
		b.choose("#trait", term[0])
		b.write("#term", term[1]+"\r")
		b.until(`document.querySelectorAll('#terms .term').length === %d`, n+1)
	}
	b.until(`document.querySelector('#who .badge')?.textContent === '1 event'`)
	b.until(`!location.hash.includes('ago')`)
}
