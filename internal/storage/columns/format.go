package columns

// MaxBytes is the most that the records of one encoding may come to. It bounds what damage can make a reader allocate.
const MaxBytes = 1 << 20

const (
	// depths counts a record, its events, their bodies, and the entries of those.
	depths = 4
	// placeBytes is three doubles.
	placeBytes = 24
)

// op says what follows a step's string. The numbers are stored.
type op byte

const (
	// opText has nothing follow.
	opText op = iota
	// opVarint takes the next of the varints.
	opVarint
	// opDouble takes the next eight bytes of the doubles.
	opDouble
	// opBytes takes the next string of the plain column, with its length.
	opBytes
	// opRest takes the next string of the plain column, without its length.
	opRest
	// opName takes the next name, with its length.
	opName
	// opPlace takes the next place, with its length.
	opPlace
	// opMessages takes the next shape of the depth below, with its length. The step repeats as often as its number says.
	opMessages
)

// table is the columns of one encoding.
type table struct {
	// events has, for each record, the number of its events.
	events []byte
	shapes [depths]dictionary
	names  dictionary

	varints, doubles, plain, places []byte
}

type dictionary struct{ entries, uses []byte }

// columns lists them in their stored order.
func (t *table) columns() []*[]byte {
	return []*[]byte{
		&t.shapes[0].entries, &t.shapes[1].entries, &t.shapes[2].entries, &t.shapes[3].entries, &t.names.entries,
		&t.shapes[0].uses, &t.shapes[1].uses, &t.shapes[2].uses, &t.shapes[3].uses, &t.names.uses,
		&t.events, &t.varints, &t.doubles, &t.plain, &t.places,
	}
}
