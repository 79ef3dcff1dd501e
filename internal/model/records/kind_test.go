package records

import (
	"reflect"
	"slices"
	"testing"

	"github.com/coppice/coppice/internal/model/world"
)

// These fields hold no record. Forks, snapshots and loads see to them for all kinds at once.
var (
	levelFrame = []string{"owner", "Written", "Changed", "Foreign"}
	savedFrame = []string{"Levels", "Counts", "Unswept", "pruned"}
	liveFrame  = []string{"Owner", "Seq", "Epoch", "Time", "LastRollback", "LastRestore", "Foreign"}
)

// fieldsOf lists a struct's fields, with those of embedded structs in their place.
func fieldsOf[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if !field.Anonymous {
			names = append(names, field.Name)
		}
	}
	return names
}

func checkOwners[K kind](t *testing.T, what string, fields, frame []string, owners []K) {
	t.Helper()
	owned := slices.Clone(frame)
	for _, owner := range owners {
		for _, field := range owner.owns() {
			if slices.Contains(owned, field) || !slices.Contains(fields, field) {
				t.Errorf("%T owns %s, which is another's or no field of %s", owner, field, what)
			}
			owned = append(owned, field)
		}
	}
	for _, field := range fields {
		if !slices.Contains(owned, field) {
			t.Errorf("no kind owns %s of %s, so a fork, a snapshot or a rename would lose it", field, what)
		}
	}
}

func TestEveryFieldBelongsToOneKind(t *testing.T) {
	saved := fieldsOf[world.Saved]()
	live := slices.DeleteFunc(fieldsOf[world.World](), func(field string) bool { return slices.Contains(saved, field) })
	checkOwners(t, "a level", fieldsOf[world.Level](), levelFrame, levelKinds)
	checkOwners(t, "what a slot keeps", saved, savedFrame, savedKinds)
	checkOwners(t, "a world", live, liveFrame, liveKinds)
}
