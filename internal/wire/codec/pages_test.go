package codec_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

func TestPagesFitAMessageAndJoinAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	design := &events.Design{Map: "Isle"}
	for a, sizes := range [][]int{{3, 40_000, 0, 9000}, nil, {0}, make([]int, 20_000), {25_000}} {
		actor := &events.Actor{Name: fmt.Sprint("Actor", a), Class: "Foliage", Tags: []string{"wild"}}
		for c, size := range sizes {
			component := &events.Component{Name: fmt.Sprint("Component", c), Mesh: fmt.Sprint("SM_", c), Kind: events.ComponentKind_foliage, CustomCount: 2}
			for range size {
				component.Instances = append(component.Instances, &events.Instance{At: []float64{random.Float64(), 0, 0}})
			}
			actor.Components = append(actor.Components, component)
		}
		design.Actors = append(design.Actors, actor)
	}
	for n := range 50_000 {
		design.Areas = append(design.Areas, &events.Area{Name: fmt.Sprint("Clearing", n)})
	}
	design.Triggers = []*events.Trigger{{Name: "Gate"}}

	var received []*events.Design
	for i, page := range codec.DesignPages(design) {
		if page.SizeVT() > events.MaxBatchBytes-100 {
			t.Errorf("page %d has %d bytes", i, page.SizeVT())
		}
		received = append(received, proto.CloneOf(page))
	}
	if joined, err := codec.JoinDesign(received); err != nil || len(received) < 5 || !proto.Equal(joined, design) {
		t.Errorf("%d pages join to another design, or fail: %v", len(received), err)
	}
}

func TestPagesThatDisagreeOnAMeshAreRefused(t *testing.T) {
	page := func(mesh string) *events.Design {
		return &events.Design{Actors: []*events.Actor{{Name: "a", Components: []*events.Component{{Name: "c", Mesh: mesh}}}}}
	}
	if _, err := codec.JoinDesign([]*events.Design{page("SM_Pine"), page("SM_Oak")}); err == nil {
		t.Error("one component joined with two meshes")
	}
}
