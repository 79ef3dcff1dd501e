package store

import (
	"cmp"
	"strings"
	"time"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/wire/stored"
)

// alarms orders the worlds by the alarms in their heads, so that finding those that are due loads and scans none.
type alarms struct {
	owner cow.Owner
	set   cow.Map[alarm, struct{}]
}

func newAlarms() alarms { return alarms{owner: cow.NewOwner()} }

type alarm struct {
	at    int64
	world string
}

func alarmOf(head *stored.Head) alarm { return alarm{head.GetAlarm(), head.GetWorld()} }

func (a alarm) Compare(o alarm) int {
	return cmp.Or(cmp.Compare(a.at, o.at), strings.Compare(a.world, o.world))
}

func (a alarm) Prefix() uint64 { return uint64(max(a.at, 0)) }

func (a *alarms) has(head *stored.Head) bool { return a.set.Has(alarmOf(head)) }

// replace follows a world from one head, which may be nil, to the next.
func (a *alarms) replace(old, head *stored.Head) {
	if old.GetAlarm() != 0 {
		cow.Delete(&a.set, a.owner, alarmOf(old))
	}
	if head.Alarm != 0 {
		cow.Set(&a.set, a.owner, alarmOf(head), struct{}{})
	}
}

// Ring has each world count as owed whose alarm is at or before a time, in Unix microseconds.
func (s *Store) Ring(now int64) {
	c := &s.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	var due []alarm
	for a := range c.alarms.set.All() {
		if a.at > now {
			break
		}
		due = append(due, a)
	}
	for _, a := range due {
		cow.Delete(&c.alarms.set, c.alarms.owner, a)
		if c.owed[a.world] == nil {
			c.owed[a.world] = c.worlds[a.world]
			c.worlds[a.world].waiting = time.Now().UnixMicro()
		}
		c.owing.fire()
	}
}
