// Package access says who may use which verbs on which worlds. One file gives the NATS users, the HTTP tokens and the console's logins.
package access

import (
	"slices"

	"github.com/coppice/coppice/bus"
)

// Role is a kind of user. A game's client has none.
type Role string

// The roles.
const (
	Shard     Role = "shard"
	Support   Role = "support"
	Analytics Role = "analytics"
	Compactor Role = "compactor"
	Admin     Role = "admin"
	// Ingest is the service itself, on an external NATS server.
	Ingest Role = "ingest"
)

// every stands for all worlds or all verbs, here as in a subject.
const every = "*"

var verbsOf = map[Role][]string{
	Shard: {"append", "state", "read", "slots", "stage", "fetch", "shards", "renew"},
	Support: {
		"state", "read", "slots", "fetch", "find", "story", "rows", "state_rows", "worlds", "shards", "audit",
		"rollback", "revert", "support",
	},
	Analytics: {"read", "rows", "state_rows", "refill", "worlds"},
	Compactor: {"read", "fetch", "worlds", "decide"},
	Admin:     {every},
	Ingest:    {every},
}

// User is one entry of the file.
type User struct {
	Name   string `yaml:"name"`
	Role   Role   `yaml:"role"`
	Secret string `yaml:"secret,omitempty"`
	// SecondSecret is as good as the first. During a rotation, a user has both.
	SecondSecret string `yaml:"second_secret,omitempty"`
	// Worlds are a shard's; "*" is all. The other roles have all.
	Worlds []string `yaml:"worlds,omitempty,flow"`
	// Control lets a shard, or support, change whole worlds.
	Control bool `yaml:"control,omitempty"`
}

// secondSuffix ends the name that goes with a second secret, since a NATS server has one password for each name.
const secondSuffix = "_second"

// secrets returns one or two.
func (u *User) secrets() []string {
	return slices.DeleteFunc([]string{u.Secret, u.SecondSecret}, func(secret string) bool { return secret == "" })
}

// hasRightsOf reports whether another entry is of the same user, with the same role.
func (u *User) hasRightsOf(other *User) bool {
	return u.Name == other.Name && u.Role == other.Role && u.Control == other.Control && slices.Equal(u.Worlds, other.Worlds)
}

func (u *User) verbs() []string {
	if !u.Control {
		return verbsOf[u.Role]
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(verbsOf[u.Role], []string{"append", "control", "keep", "stage"}))))
}

func (u *User) worlds() []string {
	if u.Role == Shard {
		return u.Worlds
	}
	return []string{every}
}

// May reports whether the user may send a verb to a world, or to bus.NoWorld.
func (u *User) May(world, verb string) bool {
	has := func(list []string, name string) bool {
		return slices.Contains(list, name) || slices.Contains(list, every)
	}
	return has(u.worlds(), world) && has(u.verbs(), verb)
}

// MayUseConsole is for those who may do all that it does.
func (u *User) MayUseConsole() bool { return u.May(every, "rollback") }

// feedAPI is what it takes to consume the feed, and nothing of any other stream.
var feedAPI = []string{
	"$JS.API.INFO", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.INFO.COPPICE_FEED", "$JS.API.CONSUMER.*.COPPICE_FEED", "$JS.API.CONSUMER.*.COPPICE_FEED.>",
	"$JS.API.CONSUMER.DURABLE.CREATE.COPPICE_FEED.*", "$JS.API.CONSUMER.MSG.NEXT.COPPICE_FEED.*",
	"$JS.ACK.COPPICE_FEED.>", "$JS.ACK.*.*.COPPICE_FEED.>", "$JS.FC.COPPICE_FEED.>", "$JS.FC.*.*.COPPICE_FEED.>",
}

// Subjects returns what the user may publish to, and subscribe to. Each has an inbox of its own, so none hears another's answers.
func (u *User) Subjects() (publish, subscribe []string) {
	if u.Role == Ingest {
		return []string{">"}, []string{">"}
	}
	for _, world := range u.worlds() {
		for _, verb := range u.verbs() {
			publish = append(publish, bus.Subject(world, verb))
		}
	}
	if u.Role == Analytics || u.Role == Admin {
		publish = append(publish, feedAPI...)
	}
	if u.Role == Admin {
		publish = append(publish, "$SRV.>")
	}
	subscribe = []string{"_INBOX." + u.Name + ".>"}
	if u.SecondSecret != "" {
		subscribe = append(subscribe, "_INBOX."+u.Name+secondSuffix+".>")
	}
	return publish, subscribe
}
