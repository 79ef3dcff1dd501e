package cluster_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestEveryNodeFreesTheSameDesigns(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	machine := new(servicetest.Machine)
	start := func(name string) *servicetest.Service {
		options := r.options(name, "")
		options.Clock = machine.Read
		return servicetest.Start(t, options)
	}
	nodes := []*servicetest.Service{start("one")}
	want := r.forest(inFirst, 20)
	stage := func(seed uint64) string {
		forest, _ := servicetest.Forest(seed, 1, 10)
		hash, err := r.client.StageDesign(t.Context(), inFirst, forest, nil)
		r.must(err)
		return hash
	}
	unused, wanted := stage(7), stage(8)
	trimNothing := func() {
		request := &events.TrimRequest{Before: timestamppb.New(time.Unix(1, 0)), Apply: true}
		r.must(r.client.Call(t.Context(), inFirst, "trim", request, new(events.Trim)))
	}
	markOf := func(s *store.Store, hash string) (store.Mark, bool) {
		mark, isStored, err := s.MarkOf(store.BlobID{Hash: design.ParseHash(hash), Kind: store.DesignBlob})
		r.must(err)
		return mark, isStored
	}
	// inFiles reads each node's copy while that node is stopped.
	inFiles := func(holds func(*store.Store) bool) bool {
		r.awaitAgreement(len(nodes))
		all := true
		for _, node := range nodes {
			node.Stop()
			s, err := store.OpenExisting(store.PartitionDir(node.Options.Data, 0), true)
			r.must(err)
			all = holds(s) && all
			r.must(s.Close())
			node.Resume()
		}
		return all
	}
	servicetest.Eventually(t, "the designs are marked", func() bool {
		trimNothing()
		return inFiles(func(s *store.Store) bool {
			mark, _ := markOf(s, unused)
			return mark.IsUnused()
		})
	})

	nodes = append(nodes, start("two")) // It begins from a copy.
	r.awaitAgreement(2)
	// Another partition borrows one of the designs, and then its own names it.
	r.write(inSecond, servicetest.Event(t, `{"level": "Cave", "design_set": {"staged": %q}}`, wanted))
	r.write(inFirst, servicetest.Event(t, `{"level": "Cave", "design_set": {"staged": %q}}`, wanted))
	machine.Pass(history.Grace + time.Hour)
	servicetest.Eventually(t, "the unused design is gone", func() bool {
		trimNothing()
		return r.client.Call(t.Context(), inFirst, "fetch", &events.FetchRequest{What: &events.FetchRequest_Hash{Hash: unused}}, new(events.Fetched)) != nil
	})
	if !inFiles(func(s *store.Store) bool {
		_, hasUnused := markOf(s, unused)
		mark, hasWanted := markOf(s, wanted)
		return !hasUnused && hasWanted && mark == store.Unmarked
	}) {
		t.Error("the nodes differ in what they have freed")
	}
	r.sameState(want, inFirst)
}
