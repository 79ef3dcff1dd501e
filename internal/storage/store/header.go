package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"
)

// A bbolt file begins with two pages, the headers of its last two commits. These locate their fields.
const (
	headerMagic   = 0xED0CDAED
	headerMagicAt = 16
	headerTxAt    = 64
	headerBytes   = headerTxAt + 8
)

// rewriteHeaders writes both headers again as they are. After a sync that failed, Linux keeps a page in
// its cache but no longer means to write it, so without this a commit could be seen and yet never be on disk.
func rewriteHeaders(db *bolt.DB) error {
	file, err := os.OpenFile(db.Path(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	headers := make([]byte, 2*db.Info().PageSize)
	if _, err = file.ReadAt(headers, 0); err == nil {
		_, err = file.WriteAt(headers, 0)
	}
	return errors.Join(err, file.Close())
}

// checkHeaders notices when bbolt has passed over a damaged header and opened the
// commit before it, which would silently lose acknowledged batches. A header lies
// within one sector, so a power cut leaves it old, new or unrecognisable, and those pass.
func checkHeaders(tx *bolt.Tx) error {
	file, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	opened := uint64(tx.ID())
	for page := range 2 {
		var header [headerBytes]byte
		if _, err := file.ReadAt(header[:], int64(page*tx.DB().Info().PageSize)); err != nil {
			return err
		}
		id, recognised := binary.NativeEndian.Uint64(header[headerTxAt:]), binary.NativeEndian.Uint32(header[headerMagicAt:]) == headerMagic
		if id == opened+1 || recognised && id != opened && id != opened-1 {
			return fmt.Errorf("%w: the header of the commit after number %d can't be read", ErrDamaged, opened)
		}
	}
	return nil
}
