package access

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
)

// The checks here keep other sites' pages from driving the service through a visitor's browser.

// Hosts are the names, beside localhost, by which a browser may reach the service.
type Hosts []string

// Check refuses a Host that another site could have pointed at this machine.
// An IP address is safe: a page loaded from one was served from there.
func (known Hosts) Check(r *http.Request) *events.Error {
	host := (&url.URL{Host: r.Host}).Hostname()
	is := func(name string) bool { return name != "" && strings.EqualFold(name, host) }
	if _, err := netip.ParseAddr(host); err == nil || is("localhost") || slices.ContainsFunc(known, is) {
		return nil
	}
	return events.Errorf(events.Forbidden, "the service doesn't answer to the name %.80q; use its IP address or localhost, or give ingest that name with --http-host", host)
}

// CheckSameOrigin refuses what another site's page sends, reads included, which http.CrossOriginProtection lets by.
func CheckSameOrigin(r *http.Request) *events.Error {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	own := origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host)
	if own && (site == "" || site == "same-origin" || site == "none") {
		return nil
	}
	return events.Errorf(events.Forbidden, "the request comes from another site's page; open the console itself")
}
