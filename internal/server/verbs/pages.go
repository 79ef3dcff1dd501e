package verbs

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/lineage"
)

// pager writes and reads the page tokens of a world. They name seqs, which a restore gives to other events. So the
// token of a world that has been restored ends with "@" and the epoch of its latest restore.
type pager struct {
	world    string
	restored uint64
}

// pager must be called before the page is read, so that a restore meanwhile spoils the token.
func (c *call) pager() pager {
	return pager{world: c.world, restored: lineage.Latest(c.store.Head(c.world)).GetEpoch()}
}

func (p pager) token(format string, numbers ...any) string {
	token := fmt.Sprintf(format, numbers...)
	if p.restored == 0 {
		return token
	}
	return fmt.Sprintf("%s@%d", token, p.restored)
}

func (p pager) scan(token, format string, numbers ...any) error {
	place, epoch, _ := strings.Cut(token, "@")
	restored, err := strconv.ParseUint(cmp.Or(epoch, "0"), 10, 64)
	if err != nil {
		return notANext(token)
	}
	if _, err := fmt.Sscanf(place, format, numbers...); err != nil {
		return notANext(token)
	}
	if restored != p.restored {
		return events.Errorf(events.StaleEpoch, "page: world %s was restored after the first page; ask again without page", p.world)
	}
	return nil
}

func notANext(token string) error {
	return events.Errorf(events.Invalid, "page: %.80q is not the next of an answer", token)
}
