package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/wire/lineage"
)

const cursorFormat = 1

// Cursor is how far earlier exports have come.
type Cursor struct {
	Format int `json:"format"`
	// Worlds holds the last seq exported of each world.
	Worlds map[string]uint64 `json:"worlds"`
	// Lineages says which history each of those seqs is of. The first release wrote none.
	Lineages map[string]string `json:"lineages,omitempty"`
}

// LineageOf returns what to send with a world's seq. That is empty for a seq that was typed, and so is of today's log.
func (c *Cursor) LineageOf(world string) string {
	if c.Format == 0 {
		return ""
	}
	return cmp.Or(c.Lineages[world], lineage.Original)
}

// SetLineage notes which history a world's seq is of.
func (c *Cursor) SetLineage(world, token string) {
	if c.Lineages == nil {
		c.Lineages = map[string]string{}
	}
	c.Lineages[world] = token
}

// ReadCursor returns the cursor in a file, or a new one if there is no such file.
func ReadCursor(path string) (*Cursor, error) {
	cursor := &Cursor{Format: cursorFormat, Worlds: map[string]uint64{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return cursor, nil
	} else if err != nil {
		return nil, err
	}
	// An editor may have saved it with a byte order mark, or as UTF-16.
	if data, err = io.ReadAll(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))); err == nil {
		cursor.Format, cursor.Worlds = 0, nil
		err = json.Unmarshal(data, cursor)
	}
	switch {
	case cursor.Format > cursorFormat:
		return nil, fmt.Errorf("%s has format %d, and this version reads up to %d; upgrade Coppice", path, cursor.Format, cursorFormat)
	case err != nil || cursor.Format < 1 || cursor.Worlds == nil:
		return nil, fmt.Errorf("%s is not the cursor of an export; name one, or a new file to export from the start", path)
	}
	return cursor, nil
}

// Save replaces a file with the cursor.
func (c *Cursor) Save(path string) error {
	return files.Write(path, 0o666, true, func(file *os.File) error {
		encoder := json.NewEncoder(file)
		encoder.SetIndent("", "  ")
		return encoder.Encode(c)
	})
}
