package world

import (
	"maps"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// Record is what play did to one instance.
type Record struct {
	// Seq is the event that last wrote it.
	Seq uint64
	// RemovedAt is a reading of the reset clock, if Timed.
	RemovedAt      float64
	Removed, Timed bool
	// Run is the number of the shard that made an untimed removal, or 0.
	Run uint32
	// Detail is nil for a plain removal. It is replaced rather than changed.
	Detail *Detail
}

func (r Record) timed(reading float64) Record {
	r.RemovedAt = reading
	r.Timed = true
	r.Run = 0
	return r
}

// Detail is the rest of a record.
type Detail struct {
	// Parts says which of the next fields are set (I5).
	Parts     Parts
	Animation int32
	To        geom.Vec
	Rotation  [4]float32
	Scale     [3]float32
	ID        int32
	// CustomCount is how many custom values the design had when Custom was set, or -1 if it had no such component.
	CustomCount int32
	Custom      []float32

	Values Values
	// Origin is an added instance's lasting identity: the seq that added it.
	Origin uint64
	// UID is the name that the writer gave an added instance, if it gave one (I15).
	UID string
	// Was is the key that the instance was removed under, if an update has changed it (G9).
	Was *events.InstanceKey
	// ChangedAt is the reset clock's reading at the last change, if that was made under a restore_after (X5).
	ChangedAt *float64
}

// Parts is a set of an instance's parts. The bits are stored.
type Parts uint8

// The parts. All but HasID are differences from a design.
const (
	HasTo Parts = 1 << iota
	HasRotation
	HasScale
	HasCustom
	HasAnimation
	HasID
)

// ChangedAt returns the reading from which a change's restore_after counts. That is 0 if it has none (X5).
func (r Record) ChangedAt() float64 {
	if r.Detail == nil || r.Detail.ChangedAt == nil {
		return 0
	}
	return *r.Detail.ChangedAt
}

// Details returns a copy of the record's detail, which is zero if it has none.
func (r Record) Details() Detail {
	if r.Detail == nil {
		return Detail{}
	}
	return *r.Detail
}

// Differs reports whether a standing design instance with this detail needs a record (I1).
func (d *Detail) Differs() bool { return d.Parts&^HasID != 0 || len(d.Values) > 0 }

// SkinnedID returns the id as the schema has it. A nil Detail has none.
func (d *Detail) SkinnedID() *int32 {
	if d == nil || d.Parts&HasID == 0 {
		return nil
	}
	return new(d.ID)
}

// SetID sets or clears the skinned id.
func (d *Detail) SetID(id int32, has bool) {
	d.Parts, d.ID = d.Parts&^HasID, 0
	if has {
		d.Parts, d.ID = d.Parts|HasID, id
	}
}

// Values are a game's own named values. The map is replaced rather than changed.
type Values map[string]*structpb.Value

// With returns the values after an event's: a null removes one.
func (v Values) With(changes Values) Values {
	if len(changes) == 0 {
		return v
	}
	merged := make(Values, len(v)+len(changes))
	maps.Copy(merged, v)
	for name, value := range changes {
		if _, null := value.GetKind().(*structpb.Value_NullValue); null {
			delete(merged, name)
		} else {
			merged[name] = value
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}
