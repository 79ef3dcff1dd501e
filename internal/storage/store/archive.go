package store

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"math"

	"github.com/coppice/coppice/internal/wire/stored"
)

// An archive is the format of a backup: a line of text, and then entries, each after its length.
// The last holds a hash of all before it. A file may hold several archives, one for each partition.

const (
	archiveMagic = "coppice backup\n"
	// ArchiveVersion is the format of the entries.
	ArchiveVersion = 2
)

// ErrUnsoundArchive is wrapped by the error for bytes that are no whole backup.
var ErrUnsoundArchive = errors.New("not a sound backup")

// ArchiveWriter writes one archive.
type ArchiveWriter struct {
	out *bufio.Writer
	sum hash.Hash
}

// NewArchiveWriter begins an archive. An error of out shows at a later write.
func NewArchiveWriter(out io.Writer, begin *stored.Begin) (*ArchiveWriter, error) {
	w := &ArchiveWriter{bufio.NewWriterSize(out, 64<<10), sha256.New()}
	begin.Format = ArchiveVersion
	return w, errors.Join(w.put([]byte(archiveMagic)), w.Write(&stored.Entry{Item: &stored.Entry_Begin{Begin: begin}}))
}

func (w *ArchiveWriter) put(data []byte) error {
	w.sum.Write(data)
	_, err := w.out.Write(data)
	return err
}

func (w *ArchiveWriter) Write(entry *stored.Entry) error {
	data, err := entry.MarshalVT()
	if err == nil {
		err = w.put(binary.AppendUvarint(nil, uint64(len(data))))
	}
	if err != nil {
		return err
	}
	return w.put(data)
}

// Close ends the archive, and leaves its destination open.
func (w *ArchiveWriter) Close() error {
	if err := w.Write(&stored.Entry{Item: &stored.Entry_End{End: w.sum.Sum(nil)}}); err != nil {
		return err
	}
	return w.out.Flush()
}

// ArchiveEntries yields the entries of all the archives in a file, and stops at the first error.
// An archive is known to be sound only once its end has come.
func ArchiveEntries(in io.Reader) iter.Seq2[*stored.Entry, error] {
	return func(yield func(*stored.Entry, error) bool) {
		r := archiveReader{in: bufio.NewReaderSize(in, 64<<10)}
		for {
			entry, err := r.next()
			if !yield(entry, err) || err != nil {
				return
			}
			if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && r.sum == nil {
				return
			}
		}
	}
}

type archiveReader struct {
	in *bufio.Reader
	// sum is nil between archives.
	sum hash.Hash
}

func (r *archiveReader) next() (*stored.Entry, error) {
	first := r.sum == nil
	if first {
		if line, err := r.in.Peek(len(archiveMagic)); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		} else if string(line) != archiveMagic {
			return nil, fmt.Errorf("%w: it doesn't begin as one does", ErrUnsoundArchive)
		}
		r.sum = sha256.New()
		_, _ = io.CopyN(r.sum, r.in, int64(len(archiveMagic))) // These bytes are in the buffer.
	}
	var data bytes.Buffer // It grows with what is there, whatever a damaged length says.
	size, err := binary.ReadUvarint(r.in)
	if err == nil {
		_, err = io.CopyN(&data, r.in, int64(min(size, math.MaxInt64)))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%w: it is cut short", ErrUnsoundArchive)
	} else if err != nil {
		return nil, err
	}
	entry := new(stored.Entry)
	switch err := entry.UnmarshalVT(data.Bytes()); {
	case entry.GetBegin().GetFormat() > ArchiveVersion:
		return nil, fmt.Errorf("the backup has format %d, and this version of Coppice reads up to %d; upgrade Coppice", entry.GetBegin().Format, ArchiveVersion)
	case err != nil || entry.Item == nil || first != (entry.GetBegin() != nil):
		return nil, fmt.Errorf("%w: an entry can't be read", ErrUnsoundArchive)
	}
	if end, ok := entry.Item.(*stored.Entry_End); !ok {
		r.sum.Write(binary.AppendUvarint(nil, size))
		r.sum.Write(data.Bytes())
	} else if sum := r.sum.Sum(nil); bytes.Equal(end.End, sum) {
		r.sum = nil
	} else {
		return nil, fmt.Errorf("%w: it fails its checksum", ErrUnsoundArchive)
	}
	return entry, nil
}

// CheckArchive reads a file to its end, and returns what each of its archives begins with.
func CheckArchive(in io.Reader) (begins []*stored.Begin, err error) {
	for entry, err := range ArchiveEntries(in) {
		if err != nil {
			return nil, err
		}
		if begin := entry.GetBegin(); begin != nil {
			begins = append(begins, begin)
		}
	}
	if n := begins[0].Partitions; n > 0 && begins[0].World == "" && len(begins) != int(n) {
		return nil, fmt.Errorf("%w: it holds %d partitions of %d", ErrUnsoundArchive, len(begins), n)
	}
	return begins, nil
}
