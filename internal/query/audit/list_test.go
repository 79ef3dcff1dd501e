package audit_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/audit"
	"github.com/coppice/coppice/internal/storage/store"
)

func TestPagesOfSeveralStoresListEachActionOnceAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var stores []*store.Store
	var all []*events.Action
	for range 3 {
		s, err := store.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close() //nolint:errcheck // Its folder goes with the test.
		run := s.NewRun("")
		for range 300 {
			action := &events.Action{
				Time:   timestamppb.New(time.Unix(1000+random.Int64N(50), 0)),
				Seq:    uint64(len(all)),
				User:   []string{"", "ana", "bo"}[random.IntN(3)],
				Detail: strings.Repeat("x", random.IntN(4000)),
			}
			all = append(all, action)
			err = errors.Join(err, run.Note(action))
		}
		if err := errors.Join(err, s.Commit([]*store.Run{run})); err != nil {
			t.Fatal(err)
		}
		stores = append(stores, s)
	}
	slices.SortFunc(all, func(a, b *events.Action) int {
		return cmp.Or(cmp.Compare(b.Time.Seconds, a.Time.Seconds), cmp.Compare(b.Seq, a.Seq))
	})

	for _, request := range []*events.AuditRequest{
		{}, {Limit: 7}, {Users: []string{""}},
		{Users: []string{"ana"}, Limit: 40, Since: timestamppb.New(time.Unix(1010, 0)), Until: timestamppb.New(time.Unix(1030, 0))},
	} {
		var want, got []uint64
		for _, action := range all {
			isOutside := request.Since != nil && (action.Time.Seconds < 1010 || action.Time.Seconds > 1030)
			if !isOutside && (request.Users == nil || request.Users[0] == action.User) {
				want = append(want, action.Seq)
			}
		}
		for more := true; more; more = request.Page != "" {
			var pages []*events.ActionList
			for _, s := range stores {
				page, err := audit.List(s, request)
				if err != nil {
					t.Fatal(err)
				}
				pages = append(pages, page)
			}
			merged := audit.Merge(pages, request.Limit)
			if merged.SizeVT() > 140<<10 || request.Limit > 0 && len(merged.Actions) > int(request.Limit) {
				t.Fatalf("a page has %d actions in %d bytes", len(merged.Actions), merged.SizeVT())
			}
			for _, action := range merged.Actions {
				got = append(got, action.Seq)
			}
			request.Page = merged.Next
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v gives %v, want %v", request, got, want)
		}
	}
}
