package cli_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/coppice/coppice/internal/test/long"
)

func saveBy(player, slot string) string {
	return fmt.Sprintf(`{"player": %q, "slot_saved": {"slot": %q}}`+"\n", player, slot)
}

func TestFollowWithAFilter(t *testing.T) {
	s := startService(t)
	publish := func(text string) { call{url: s.url, args: "publish - --world w", stdin: text}.want(t, 0, "") }
	publish(saveBy("a", "one") + saveBy("a", "two") + saveBy("b", "three"))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	steps := []func(){func() { publish(saveBy("b", "four") + saveBy("a", "five")) }, interrupt}
	got := call{url: s.url, args: "log --world w --player a --last 1 --follow", onStdout: func() { steps[0](); steps = steps[1:] }}.run(ctx)
	if got.status != 0 || !regexp.MustCompile(`^.*slot=two\n.*slot=five\n$`).MatchString(got.stdout) {
		t.Errorf("got %+v", got)
	}
}

// Long names make the events, and the rows of their tally, fill several pages.
func TestPagesAreJoined(t *testing.T) {
	long.Test(t)
	const players = 2500
	s := startService(t)
	var file strings.Builder
	for n := range 2 * players {
		fmt.Fprintf(&file, `{"player": "%0500d", "level": "L", "actor_spawned": {"actor": "a%d", "class": "C", "at": [0,0,0]}}`+"\n", n%players, n)
	}
	call{url: s.url, args: "publish - --world w", stdin: file.String()}.want(t, 0, "")
	if got := (call{url: s.url, args: "log --world w --count"}).want(t, 0, `\n5000 events in all\n$`); strings.Count(got.stdout, "actor_spawned  2 ") != players {
		t.Errorf("not every player has one row of two events:\n%.2000s", got.stdout)
	}
	call{url: s.url, args: "log --world w --last 4000"}.want(t, 0, `(?s)^  1001 .*\n  5000 [^\n]*\n$`)
	if got := (call{url: s.url, args: "log --world w --type actor_spawned"}).want(t, 0, ""); strings.Count(got.stdout, "\n") != 2*players {
		t.Errorf("got %d lines", strings.Count(got.stdout, "\n"))
	}
}
