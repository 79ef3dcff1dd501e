package world

import (
	"hash/fnv"
)

// namedIdentities marks the identities that come of a name. It is beyond any seq.
const namedIdentities = 1 << 61

// Identity tells a spawned actor from its namesakes, through moves, updates and repairs. One without an Origin goes
// by its level and its name, and whatever changes either must first make this its Origin. Any other record has 0.
func (a *Actor) Identity(level string) uint64 {
	switch {
	case a == nil || !a.State.Spawned:
		return 0
	case a.Origin != 0:
		return a.Origin
	}
	hash := fnv.New64a()
	hash.Write([]byte(level + "\x00" + a.State.Actor))
	return namedIdentities | hash.Sum64()%namedIdentities
}
