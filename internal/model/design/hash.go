// Package design holds designs and manifests in memory: immutable, named by
// their hashes, and shared by every world that uses them.
package design

import (
	"crypto/sha256"
	"encoding/hex"
)

// Hash names a stored design or manifest. The zero Hash names none.
type Hash [sha256.Size]byte

// HashOf names data.
func HashOf(data []byte) Hash { return sha256.Sum256(data) }

// ParseHash reads the hex form. Anything else gives the zero Hash.
func ParseHash(text string) Hash {
	data, _ := hex.DecodeString(text)
	return HashFrom(data)
}

// HashFrom reads the binary form. Anything else gives the zero Hash.
func HashFrom(data []byte) Hash {
	if len(data) != sha256.Size {
		return Hash{}
	}
	return Hash(data)
}

// Bytes returns the binary form, which is empty for the zero Hash.
func (h Hash) Bytes() []byte {
	if h == (Hash{}) {
		return nil
	}
	return h[:]
}

// String returns the hex form, which is empty for the zero Hash.
func (h Hash) String() string { return hex.EncodeToString(h.Bytes()) }
