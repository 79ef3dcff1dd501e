package design

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// ErrMalformed is wrapped by the error for stored bytes that aren't the design or manifest asked for.
var ErrMalformed = errors.New("cannot be used")

// Library gives everyone the same copy of a design or manifest, for as long as
// anyone holds it. It is safe for concurrent use.
type Library struct {
	fetch         func(Hash) ([]byte, error)
	levels        cache[Level]
	outlines      cache[Outline]
	contents      cache[Contents]
	placeLists    cache[PlaceList]
	manifests     cache[Manifest]
	manifestPages cache[manifestPage]
	recent        recentLevels
	expectsPlay   bool
}

// NewLibrary returns a library of what fetch finds.
func NewLibrary(fetch func(Hash) ([]byte, error)) *Library {
	return &Library{fetch: fetch}
}

// Encode returns the bytes under whose hash a design or manifest is stored.
func Encode(m proto.Message) (Hash, []byte, error) {
	data, err := codec.Canonical(m)
	return HashOf(data), data, err
}

// Level returns the design with that hash.
func (l *Library) Level(hash Hash) (*Level, error) {
	return l.levels.get(hash, func() (*Level, error) {
		whole, err := l.Described(hash)
		if err != nil {
			return nil, err
		}
		level, err := l.index(hash, whole)
		if err != nil {
			return nil, err
		}
		l.recent.keep(level)
		return level, nil
	})
}

// Described returns a new copy of the design with that hash as the schema has it, its parts joined.
func (l *Library) Described(hash Hash) (*events.Design, error) {
	pages, err := l.designPages(hash)
	if err != nil {
		return nil, err
	}
	whole, err := codec.JoinDesign(pages)
	if err == nil {
		whole.Parts = nil
		err = whole.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("design %s %w: %w", hash, ErrMalformed, err)
	}
	return whole, nil
}

// Manifest returns the manifest with that hash, or nil for the zero Hash.
func (l *Library) Manifest(hash Hash) (*Manifest, error) {
	if hash == (Hash{}) {
		return nil, nil
	}
	return l.manifests.get(hash, func() (*Manifest, error) { return l.readManifest(hash, l.fetch) })
}

// designPages returns the design that is stored under hash, then each of its parts.
func (l *Library) designPages(hash Hash) ([]*events.Design, error) {
	var pages []*events.Design
	err := l.eachPage(hash, func(data []byte) ([]string, error) {
		page := new(events.Design)
		pages = append(pages, page)
		err := page.UnmarshalVT(data)
		return page.Parts, err
	})
	return pages, err
}

// eachPage has read decode the design that is stored under hash, then each of the parts that it returns.
func (l *Library) eachPage(hash Hash, read func(data []byte) (parts []string, err error)) error {
	size := 0
	pending := []Hash{hash}
	for i := 0; i < len(pending); i++ {
		data, err := l.fetch(pending[i])
		if err != nil {
			return err
		}
		size += len(data)
		if size > events.MaxDesignBytes {
			return errTooLarge(hash)
		}
		parts, err := read(data)
		if err != nil {
			return fmt.Errorf("%s %w: it is something else: %w", pending[i], ErrMalformed, err)
		}
		if i > 0 && len(parts) > 0 {
			return errNestedParts(pending[i])
		}
		for _, part := range parts {
			pending = append(pending, ParseHash(part))
		}
	}
	return nil
}

func errTooLarge(hash Hash) error {
	return fmt.Errorf("%s %w: it has more than %d bytes; split the level", hash, ErrMalformed, events.MaxDesignBytes)
}

func errNestedParts(part Hash) error {
	return fmt.Errorf("%s %w as a part: it has parts of its own", part, ErrMalformed)
}

// Bytes returns whatever is stored under a hash.
func (l *Library) Bytes(hash Hash) ([]byte, error) { return l.fetch(hash) }
