// Package console serves support's map of a world's history: a page, and the
// endpoints under /console/api that only this page uses and that may change with it.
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
		"POST" + api + "worlds":        func(r *http.Request) (reply, error) { return c.pass(r, bus.NoWorld, "worlds") },
		"GET" + api + "designs/{hash}": c.design,
		"GET" + world + "levels":       c.levels,
		"GET" + world + "scene":        c.scene,
		"GET" + world + "pick":         c.pick,
		"GET" + world + "activity":     c.activity,
		"GET" + world + "moment":       c.moment,
		"GET" + world + "compare":      c.compare,
		"POST" + world + "heat":        c.heat,
	}
	for _, verb := range passedVerbs {
		endpoints["POST"+world+verb] = func(r *http.Request) (reply, error) { return c.pass(r, r.PathValue("world"), verb) }
	}
	for pattern, e := range endpoints {
		routes.Handle(pattern, sameOrigin(c.serve(e)))
	}
	return guarded(routes, hostNames)
}
