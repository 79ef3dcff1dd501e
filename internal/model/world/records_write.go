package world

import (
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/design"
)

// put writes a record, and returns the one that it replaces.
func (r *Records) put(owner cow.Owner, key Key, record Record) Record {
	if r.numbering != nil {
		if number, ok := r.numberOf(key); ok {
			return cow.Put(&r.byNumber, owner, number, record)
		}
		*r = Records{byKey: r.keyed(owner), hasStray: true}
	}
	old, _ := cow.Set(&r.byKey, owner, key, record)
	return old
}

// drop deletes a record, and returns it.
func (r *Records) drop(owner cow.Owner, key Key) Record {
	var old Record
	if r.numbering == nil {
		old, _ = cow.Delete(&r.byKey, owner, key)
	} else if number, ok := r.numberOf(key); ok {
		old = cow.Unset(&r.byNumber, owner, number)
	}
	if r.Len() == 0 { // An empty list must keep no design in memory.
		*r = Records{}
	}
	return old
}

// number has the records kept under their instances' numbers from now on, if they all have one.
func (r *Records) number(owner cow.Owner, numbering *design.Numbering) {
	if r.numbering == numbering || r.hasStray {
		return
	}
	numbered := Records{numbering: numbering, byNumber: cow.NewArray[Record](numbering.Len())}
	for key, record := range r.All() {
		numbered.put(owner, key, record)
	}
	*r = numbered
}
