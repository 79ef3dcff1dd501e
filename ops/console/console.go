// Package console serves support's map of a world's history: a page, and the
// endpoints under /console/api that only this page uses and that may change with it.
//
// The page has no rules of its own. It sends what was typed, and these endpoints read that as the commands do.
//
// The package serves Coppice's own programs; its parameters are internal types.
package console

import (
	"embed"
	"log/slog"
	"net/http"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/server/verbs"
)

//go:embed web
var web embed.FS

type console struct {
	service verbs.Inside
	log     *slog.Logger
}

// New returns the console of a service, to be mounted at the root. It answers
// requests addressed to localhost, to an IP address, or to one of hostNames.
func New(s verbs.Inside, log *slog.Logger, hostNames ...string) http.Handler {
	c := &console{s, log}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, web, "web/index.html") })
	routes.HandleFunc("GET /console/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, web, "web/"+r.PathValue("file"))
	})

	const api, world = " /console/api/", " /console/api/worlds/{world}/"
	endpoints := map[string]endpoint{
		"GET" + api + "login":              login,
		"POST" + api + "worlds":            func(r *http.Request) (reply, error) { return c.pass(r, bus.NoWorld, "worlds") },
		"POST" + api + "terms":             terms,
		"GET" + api + "designs/{manifest}": c.design,
		"GET" + world + "head":             c.head,
		"GET" + world + "places":           c.places,
		"GET" + world + "scene":            c.scene,
		"GET" + world + "pick":             c.pick,
		"GET" + world + "activity":         c.activity,
		"GET" + world + "moment":           c.moment,
		"GET" + world + "records":          c.records,
		"GET" + world + "whereabouts":      c.whereabouts,
		"GET" + world + "repairs":          c.repairs,
		"POST" + world + "heat":            c.heat,
		"POST" + world + "removals":        c.removals,
		"POST" + world + "story":           c.story,
		"POST" + world + "repair":          c.repair,
	}
	for _, verb := range passedVerbs {
		endpoints["POST"+world+verb] = func(r *http.Request) (reply, error) { return c.pass(r, r.PathValue("world"), verb) }
	}
	for pattern, e := range endpoints {
		routes.Handle(pattern, sameOrigin(c.serve(e)))
	}
	return guarded(routes, hostNames)
}
