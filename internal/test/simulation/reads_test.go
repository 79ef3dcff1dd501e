package simulation

import (
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
)

// reads are some answers, by their requests in JSON. The service gives each in both formats.
type reads struct {
	decoded map[string]*events.History
	json    map[string]string
}

// sampleReads asks for the world's last facts in each way that a read can. Before a restart, the
// service has those in memory. After it, they come from the disk.
func (r *run) sampleReads(t *rapid.T) reads {
	all := reads{decoded: map[string]*events.History{}, json: map[string]string{}}
	head := r.service.Store.Head(r.world)
	for _, back := range []uint64{3, 25} {
		after := head.Seq - min(back, head.Seq-head.Base)
		for _, request := range []*events.ReadRequest{
			{After: after},
			{After: after, Levels: []string{eastCell, cave}},
			{After: after, Shard: shards[0]},
			{After: after, Shard: shards[1], Levels: []string{isle}, Limit: 2},
		} {
			body, err := codec.JSON.Marshal(request)
			must(t, err)
			all.decoded[string(body)], err = r.client.Read(r.ctx, r.world, request)
			must(t, err)
			answer, refusal := verbs.Ask(r.ctx, r.service, verbs.Request{World: r.world, Verb: "read", Format: codec.JSON, Body: body})
			if refusal != nil {
				t.Fatal(refusal)
			}
			all.json[string(body)] = string(answer)
		}
	}
	return all
}

func checkSameReads(t *rapid.T, fromMemory, fromDisk reads) {
	for request, want := range fromDisk.json {
		if got := fromMemory.json[request]; got != want {
			t.Fatalf("%s is answered from memory with\n%s\nand from the disk with\n%s", request, got, want)
		}
		if got, want := fromMemory.decoded[request], fromDisk.decoded[request]; !proto.Equal(got, want) {
			t.Fatalf("%s differs between memory and the disk:\n%s", request, cmp.Diff(got, want, protocmp.Transform()))
		}
	}
}
