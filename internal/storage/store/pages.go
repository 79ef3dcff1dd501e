package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"
)

// These locate the fields of a bbolt page, and of the elements that list its keys.
const (
	pageHeaderBytes = 16
	pageFlagsAt     = 8
	pageCountAt     = 10
	pageOverflowAt  = 12
	branchFlag      = 1
	leafFlag        = 2
	elementBytes    = 16
	// A bucket's value begins with a header, which names its root page. A small bucket's page follows there instead.
	bucketFlag        = 1
	bucketHeaderBytes = 16
	smallestPage      = 4096
)

// pageChecker tests all that bbolt takes for granted when it goes through a file's trees. It reads the keys, but not
// the values, which have checksums.
type pageChecker struct {
	file     *os.File
	pageSize int64
	isUsed   []bool
}

// page is a branch or a leaf, which may run on into the pages after it.
type page struct {
	id       uint64
	isLeaf   bool
	elements int
	// size is that of all its pages, and head holds the first.
	size int64
	head []byte
}

// element is a key, with the page that it leads to. That is 0 for a pair that is no bucket with pages of its own.
type element struct {
	key   []byte
	child uint64
}

func damagedPage(id uint64, fault string) error {
	return fmt.Errorf("%w: page %d %s", ErrDamaged, id, fault)
}

// checkTree checks the pages from id down. Their keys must be at least low, and less than high unless that is nil.
func (c *pageChecker) checkTree(id uint64, low, high []byte) error {
	p, err := c.claim(id)
	if err != nil {
		return err
	}
	elements := make([]element, p.elements)
	for i := range elements {
		if elements[i], err = c.element(p, i); err != nil {
			return err
		}
	}
	for i, e := range elements {
		next := high
		if i+1 < len(elements) {
			next = elements[i+1].key
		}
		if bytes.Compare(e.key, low) < 0 || next != nil && bytes.Compare(e.key, next) >= 0 {
			return damagedPage(id, "has keys out of order")
		}
		switch {
		case !p.isLeaf:
			err = c.checkTree(e.child, e.key, next)
		case e.child != 0:
			err = c.checkTree(e.child, nil, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claim reads a page that nothing has referred to before.
func (c *pageChecker) claim(id uint64) (*page, error) {
	if id >= uint64(len(c.isUsed)) {
		return nil, damagedPage(id, "lies beyond the end")
	}
	p := &page{id: id, size: c.pageSize}
	head, err := c.read(p, 0, c.pageSize)
	if err != nil {
		return nil, err
	}
	flags := binary.NativeEndian.Uint16(head[pageFlagsAt:])
	last := id + uint64(binary.NativeEndian.Uint32(head[pageOverflowAt:]))
	p.head = head
	p.isLeaf = flags == leafFlag
	p.elements = int(binary.NativeEndian.Uint16(head[pageCountAt:]))
	p.size = int64(last+1-id) * c.pageSize

	isBranch := flags == branchFlag && p.elements > 0
	if binary.NativeEndian.Uint64(head) != id || !p.isLeaf && !isBranch || last >= uint64(len(c.isUsed)) {
		return nil, damagedPage(id, "has lost its header")
	}
	for used := id; used <= last; used++ {
		if c.isUsed[used] {
			return nil, damagedPage(used, "is used twice")
		}
		c.isUsed[used] = true
	}
	return p, nil
}

func (c *pageChecker) element(p *page, index int) (element, error) {
	at := int64(pageHeaderBytes + index*elementBytes)
	fields, err := c.read(p, at, elementBytes)
	if err != nil {
		return element{}, err
	}
	field := func(n int) int64 { return int64(binary.NativeEndian.Uint32(fields[4*n:])) }
	if !p.isLeaf {
		key, err := c.read(p, at+field(0), field(1))
		return element{key, binary.NativeEndian.Uint64(fields[8:])}, err
	}
	key, err := c.read(p, at+field(1), field(2))
	if err != nil {
		return element{}, err
	}
	isBucket := field(0)&bucketFlag != 0
	valueAt := at + field(1) + field(2)
	if valueAt+field(3) > p.size || isBucket && field(3) < bucketHeaderBytes {
		return element{}, damagedPage(p.id, "has a value that it can't hold")
	}
	if !isBucket {
		return element{key: key}, nil
	}
	header, err := c.read(p, valueAt, bucketHeaderBytes)
	if err != nil {
		return element{}, err
	}
	root := binary.NativeEndian.Uint64(header)
	if root == 0 && field(3) < bucketHeaderBytes+pageHeaderBytes {
		return element{}, damagedPage(p.id, "has a bucket without a page")
	}
	return element{key, root}, nil
}

// read returns a stretch of a page.
func (c *pageChecker) read(p *page, at, length int64) ([]byte, error) {
	if length == 0 || at+length > p.size || length > max(bolt.MaxKeySize, c.pageSize) {
		return nil, damagedPage(p.id, "has a key that it can't hold")
	}
	if at+length <= int64(len(p.head)) {
		return p.head[at : at+length], nil
	}
	data := make([]byte, length)
	_, err := c.file.ReadAt(data, int64(p.id)*c.pageSize+at)
	if errors.Is(err, io.EOF) {
		return nil, damagedPage(p.id, "is cut off")
	}
	return data, err
}
