package verbs

import (
	"slices"
	"strings"
	"sync"

	"github.com/coppice/coppice/events"
)

// Verb describes one of the protocol's verbs.
type Verb struct {
	Name, Summary string
	Scope         Scope
	handler
}

// Scope says what a verb's address may name.
type Scope int

// The scopes. A verb may have both.
const (
	OneWorld Scope = 1 << iota
	NoWorld
)

var playVerbs = []Verb{
	{"append", "Store a batch of play", OneWorld, typed(writer("append"))},
	{"control", "Store a batch that changes the whole world", OneWorld, typed(writer("control"))},
	{"support", "Store a batch of support actions", OneWorld, typed(writer("support"))},
	{"decide", "Store a compactor's decision", OneWorld, typed((*call).decide)},
	{"stage", "Store a design or a manifest under its hash", OneWorld | NoWorld, typed((*call).stage)},
	{"fetch", "Get what is staged, or a packed state", OneWorld | NoWorld, typed((*call).fetch)},
	{"state", "Get what differs from the design", OneWorld, paged((*call).state)},
	{"read", "Read history, or wait for more", OneWorld, inPages(encoding((*call).read, new(events.History)))},
	{"find", "Search history by a filter", OneWorld, paged((*call).find)},
	{"story", "Get one instance's or actor's history", OneWorld, paged((*call).story)},
	{"rollback", "Preview or apply a rollback, or an undo", OneWorld, typed((*call).rollback)},
	{"revert", "Preview or apply the return of a part of a world to a moment", OneWorld, typed((*call).revert)},
	{"slots", "List a world's slots", OneWorld, paged((*call).slots)},
	{"shards", "List a world's shards, with their levels and leases", OneWorld, paged((*call).shards)},
	{"renew", "Renew a shard's lease", OneWorld, typed((*call).renew)},
	{"worlds", "List the worlds", NoWorld, paged((*call).worlds)},
}

// Verbs lists every verb, in the order of their names.
func Verbs() []Verb {
	all := slices.Concat(playVerbs, analyticsVerbs, upkeepVerbs, clusterVerbs)
	slices.SortFunc(all, func(a, b Verb) int { return strings.Compare(a.Name, b.Name) })
	return all
}

var verbsByName = sync.OnceValue(func() map[string]Verb {
	named := map[string]Verb{}
	for _, v := range Verbs() {
		named[v.Name] = v
	}
	return named
})
