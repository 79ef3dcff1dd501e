package shard

import (
	"slices"
	"testing"

	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func TestTrackersFollowEveryKindThatWritesInstances(t *testing.T) {
	ofInstances := []traits.Writes_Value{traits.Writes_instance, traits.Writes_new_instance, traits.Writes_component}
	for _, kind := range kinds.All {
		_, listed := appliers[kind]
		if slices.Contains(ofInstances, kind.Writes) && !listed && !kind.Request && !kind.Reloads {
			t.Errorf("trackers would drift on %s; give it an applier, or the trait reloads", kind.Name)
		}
	}
}
