package shard_test

import (
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestAWatchFollowsAMendWithoutLoadingAgain(t *testing.T) {
	w := newForest(t, 1)
	c := w.open(shard.Options{Shard: "a"})
	state := w.load(c, "Forest")
	w.write(servicetest.Event(t, `{"slot_saved": {"slot": "dusk"}}`))
	w.write(
		servicetest.Event(t, `{"slot_mended":
			{"slot": "dusk", "of_player": "ann", "values": {"gold": 1}, "reason": "r"}}`),
		servicetest.Event(t, `{"level": "Forest", "values_mended":
			{"actor": "Foliage", "values": {"age": 7}, "reason": "r"}}`),
	)
	for event, err := range c.Watch(t.Context(), state) {
		check(t, err)
		if change := event.GetActorChanged(); change != nil {
			if change.Values["age"].GetNumberValue() != 7 {
				t.Errorf("got %v, want the mended value", change)
			}
			return
		}
	}
	t.Error("the watch ended without the change")
}
