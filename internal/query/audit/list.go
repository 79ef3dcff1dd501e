package audit

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
)

const (
	// pageBytes, of protobuf, fit a message even as JSON in which every character is escaped.
	pageBytes = 128 << 10
	// pageEffort bounds how many actions one page looks at.
	pageEffort = 100_000
)

// List returns a page of one store's actions, newest first. Its next is the key of the last one that it looked at.
func List(from *store.Store, request *events.AuditRequest) (*events.ActionList, error) {
	before, err := startOf(request)
	if err != nil {
		return nil, err
	}
	filling := page{list: new(events.ActionList), limit: request.Limit}
	lookedAt := 0
	for action, err := range from.Actions(before) {
		if err != nil {
			return nil, err
		}
		if request.Since != nil && action.Time.AsTime().Before(request.Since.AsTime()) {
			break
		}
		if picks(request, action) {
			filling.add(action)
		}
		lookedAt++
		if filling.isFull() || lookedAt == pageEffort {
			filling.list.Next = tokenOf(action)
			break
		}
	}
	return filling.list, nil
}

// startOf checks a request, and returns the key below which its page begins, or nil.
func startOf(request *events.AuditRequest) ([]byte, error) {
	for _, bound := range []*timestamppb.Timestamp{request.Since, request.Until} {
		if bound != nil && !bound.IsValid() {
			return nil, events.Errorf(events.Invalid, "since and until must be times from the years 1 to 9999")
		}
	}
	if request.Since != nil && request.Until != nil && request.Until.AsTime().Before(request.Since.AsTime()) {
		return nil, events.Errorf(events.Invalid, "until is before since; swap them")
	}
	if request.Page == "" {
		return nil, nil
	}
	key, err := hex.DecodeString(request.Page)
	if err != nil || len(key) != store.ActionKeyBytes || int8(key[0]) < 0 {
		return nil, events.Errorf(events.Invalid, "page: %.80q is not the next of an answer", request.Page)
	}
	return key, nil
}

func picks(request *events.AuditRequest, action *events.Action) bool {
	allows := func(values []string, value string) bool { return len(values) == 0 || slices.Contains(values, value) }
	if request.Until != nil && action.Time.AsTime().Truncate(time.Microsecond).After(request.Until.AsTime()) {
		return false
	}
	return allows(request.Users, action.User) && allows(request.Types, action.Type) && allows(request.Worlds, action.World)
}

// Merge makes one page of those that several stores gave for one request. It ends where the first of them ends, since
// actions may be missing from there on.
func Merge(pages []*events.ActionList, limit uint32) *events.ActionList {
	type keyed struct {
		token  string
		action *events.Action
	}
	var all []keyed
	filling := page{list: new(events.ActionList), limit: limit}
	for _, one := range pages {
		filling.list.Next = max(filling.list.Next, one.Next)
		for _, action := range one.Actions {
			all = append(all, keyed{tokenOf(action), action})
		}
	}
	slices.SortFunc(all, func(a, b keyed) int { return strings.Compare(b.token, a.token) })
	for _, next := range all {
		if next.token < filling.list.Next {
			break
		}
		filling.add(next.action)
		if filling.isFull() {
			filling.list.Next = next.token
			break
		}
	}
	return filling.list
}

func tokenOf(action *events.Action) string { return hex.EncodeToString(store.ActionKey(action)) }

// page is a list that is being filled.
type page struct {
	list *events.ActionList
	// limit is the most actions that it may have, or 0.
	limit uint32
	bytes int
}

func (p *page) add(action *events.Action) {
	p.list.Actions = append(p.list.Actions, action)
	p.bytes += action.SizeVT()
}

func (p *page) isFull() bool {
	return p.bytes >= pageBytes || p.limit > 0 && len(p.list.Actions) >= int(p.limit)
}
