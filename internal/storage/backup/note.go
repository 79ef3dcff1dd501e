package backup

import (
	"encoding/json"

	"github.com/coppice/coppice/internal/storage/store"
)

// note is what a data file remembers of its backups. A restored file has only the family.
type note struct {
	Family string `json:"family"`
	// Line is the folder that it ships to.
	Line string `json:"line,omitempty"`
	// Begun is the last number that it has used. It is stored before that file is sent, so a line with a later one
	// shows that this data file is an old copy.
	Begun uint64 `json:"begun,omitempty"`
	// Shipped is the last number that is known to have arrived, and Mark is where in the log that ends.
	Shipped uint64 `json:"shipped,omitempty"`
	Mark    string `json:"mark,omitempty"`
}

func (n note) encode() []byte {
	text, _ := json.Marshal(n) // It has only strings and numbers.
	return text
}

// readNote takes a damaged note for none, which costs a whole backup.
func readNote(data *store.Store) note {
	var n note
	text, err := data.BackupNote()
	if err != nil || json.Unmarshal(text, &n) != nil {
		return note{}
	}
	return n
}
