package access

import (
	"slices"
	"time"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/signature"
)

// signatureLife allows for clocks that differ, and bounds how long an overheard request could be sent again.
const signatureLife = 5 * time.Minute

// Signer returns who has signed a staff action that came over NATS, or "" if nobody of the file has.
// header is the value of [signature.Header].
func (g *Guard) Signer(header, world, verb string, body []byte) (string, *events.Error) {
	if g == nil {
		return "", nil
	}
	file := g.File()
	signed, err := signature.Parse(header)
	if header != "" && err != nil {
		return "", forbidden("the header %s is malformed; it has a name, a Unix time and a MAC in hex", signature.Header)
	}
	// A name that the file lacks may be a login of the studio's own NATS.
	user := file.byName[signed.Name]
	if user == nil && file.RequireUser {
		return "", forbidden("the service requires a user for %s, and the request proves none of its access file; "+
			"log in with such a name and its secret, from a client of this release or over HTTP", verb)
	}
	if user == nil {
		return "", nil
	}

	subject := bus.Subject(world, verb)
	isBy := func(secret string) bool { return signed.IsBy(secret, subject, body) }
	switch {
	case !slices.ContainsFunc(user.secrets(), isBy):
		return "", forbidden("the request is not signed with a secret of %s; "+
			"check the secret, and that the service has read its access file again", user.Name)
	case signature.Expires(verb) && time.Since(signed.Time).Abs() > signatureLife:
		return "", forbidden("the request was signed more than %v from the service's time; set both clocks right", signatureLife)
	case !user.May(world, verb):
		return "", forbidden("%s may not send %s to %.80q; use a user whose role has that verb and world", user.Name, verb, world)
	}
	return user.Name, nil
}

func forbidden(format string, args ...any) *events.Error {
	return events.Errorf(events.Forbidden, format, args...)
}
