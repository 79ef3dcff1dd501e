package console

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy allows the console's own files, and no way from text to markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guarded refuses a Host that another site could have pointed at this machine.
// An IP address is safe: a page loaded from one was served from there.
func guarded(next http.Handler, hostNames []string) http.Handler {
	known := append([]string{"localhost"}, hostNames...)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		host := (&url.URL{Host: r.Host}).Hostname()
		_, notAnAddress := netip.ParseAddr(host)
		if notAnAddress != nil && !slices.ContainsFunc(known, func(name string) bool { return name != "" && strings.EqualFold(name, host) }) {
			forbid(w, fmt.Sprintf("the console doesn't answer to the name %.80q; open it by its IP address, by localhost, or by the name given in --http", host))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// sameOrigin refuses what another site's page sends, reads included, which http.CrossOriginProtection lets by.
func sameOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
		ownOrigin := origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host)
		if !ownOrigin || site != "" && site != "same-origin" && site != "none" {
			forbid(w, "the request comes from another site's page; open the console itself")
			return
		}
		next.ServeHTTP(w, r)
	})
}
