package columns

import "github.com/coppice/coppice/internal/model/design"

// MaxBytes is the most that the records of one encoding may come to. It bounds what damage can make a reader allocate.
const MaxBytes = 1 << 20

const placeBytes = len(design.StoredPlace{})

// Record is one record of the log.
type Record struct {
	// Events counts its events.
	Events uint64
	Bytes  []byte
}

// Designs returns the places of a level's design, or nil if it has none. Reading needs the same as writing had.
type Designs func(level string) (*design.PlaceList, error)

// source says what fills a hole. The numbers are stored.
type source byte

const (
	// The first three are the next bytes of a column. They are apart only so that they compress better.
	fromVarints source = iota
	fromDoubles
	fromStrings
	fromNames
	fromLevels
	fromPlaces
)

// hole is where a value lies in a piece.
type hole struct {
	start, end int
	source     source
}

// table is the columns of one encoding.
type table struct {
	records                  []byte
	templates, levels, names dictionary
	// values has a column for each of the first sources.
	values            [fromStrings + 1][]byte
	instances, places []byte
}

type dictionary struct{ entries, uses []byte }

// columns lists them in their stored order.
func (t *table) columns() []*[]byte {
	return []*[]byte{
		&t.records, &t.templates.entries, &t.levels.entries, &t.names.entries,
		&t.templates.uses, &t.levels.uses, &t.names.uses,
		&t.values[fromVarints], &t.values[fromDoubles], &t.values[fromStrings], &t.instances, &t.places,
	}
}
