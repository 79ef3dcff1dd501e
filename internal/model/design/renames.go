package design

import "github.com/coppice/coppice/events"

// CheckRenames refuses a list in which one rename would never apply, since an earlier one gives all that it concerns
// another name (U6). That is no part of a manifest's own check: one that is stored already must still load.
func CheckRenames(list []*events.Rename) error {
	type subject struct {
		of                 events.Renamed_Value
		from, level, actor string
	}
	first := map[subject]int{}
	for i, rename := range list {
		for _, level := range []string{"", rename.Level} {
			for _, actor := range []string{"", rename.Actor} {
				earlier, has := first[subject{rename.Of, rename.From, level, actor}]
				if has && (list[earlier].To != rename.To || list[earlier].ToLevel != rename.ToLevel) {
					return events.Errorf(events.Invalid, "renames %d and %d are both of the %s %q, which can take only one; "+
						"leave one out, or narrow one and put it first", earlier+1, i+1, rename.Of, rename.From)
				}
			}
		}
		own := subject{rename.Of, rename.From, rename.Level, rename.Actor}
		if _, has := first[own]; !has {
			first[own] = i
		}
	}
	return nil
}
