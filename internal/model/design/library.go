package design

import (
	"errors"
	"fmt"
	"maps"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// ErrMalformed is wrapped by the error for stored bytes that aren't the design or manifest asked for.
var ErrMalformed = errors.New("cannot be used")

// Library gives everyone the same copy of a design or manifest, for as long as
// anyone holds it. It is safe for concurrent use.
type Library struct {
	fetch     func(Hash) ([]byte, error)
	levels    cache[Level]
	manifests cache[Manifest]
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
		return NewLevel(hash, whole), nil
	})
}

// Described returns a new copy of the design with that hash as the schema has it, its parts joined.
func (l *Library) Described(hash Hash) (*events.Design, error) {
	pages, err := readPages[events.Design](l, hash)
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
	return l.manifests.get(hash, func() (*Manifest, error) {
		pages, err := readPages[events.Manifest](l, hash)
		if err != nil {
			return nil, err
		}
		whole := &events.Manifest{Levels: map[string]string{}}
		for _, page := range pages {
			maps.Copy(whole.Levels, page.Levels)
			whole.Renames = append(whole.Renames, page.Renames...)
		}
		if err := whole.Check(); err != nil {
			return nil, fmt.Errorf("manifest %s %w: %w", hash, ErrMalformed, err)
		}
		return newManifest(l, hash, whole), nil
	})
}

// Merge returns base with overlay's levels laid over it. If that is a new
// manifest, it also returns the bytes that the caller must store.
func (l *Library) Merge(base, overlay *Manifest) (*Manifest, []byte, error) {
	merged := &events.Manifest{Levels: map[string]string{}}
	changed := false
	for _, level := range base.Levels() {
		merged.Levels[level] = base.DesignHash(level).String()
	}
	for _, level := range overlay.Levels() {
		merged.Levels[level] = overlay.DesignHash(level).String()
		changed = changed || base.DesignHash(level) != overlay.DesignHash(level)
	}
	switch {
	case len(merged.Levels) == len(overlay.Levels()):
		return overlay, nil, nil
	case !changed:
		return base, nil, nil
	}
	hash, data, err := Encode(merged)
	if err != nil {
		return nil, nil, err
	}
	manifest, err := l.manifests.get(hash, func() (*Manifest, error) { return newManifest(l, hash, merged), nil })
	return manifest, data, err
}

type page[T any] interface {
	*T
	UnmarshalVT(data []byte) error
	GetParts() []string
}

// readPages returns what is stored under hash, then each of its parts.
func readPages[T any, P page[T]](l *Library, hash Hash) ([]P, error) {
	var pages []P
	size := 0
	for pending := []Hash{hash}; len(pending) > 0; pending = pending[1:] {
		data, err := l.fetch(pending[0])
		if err != nil {
			return nil, err
		}
		if size += len(data); size > events.MaxDesignBytes {
			return nil, fmt.Errorf("%s %w: it has more than %d bytes; split the level", hash, ErrMalformed, events.MaxDesignBytes)
		}
		page := P(new(T))
		if err := page.UnmarshalVT(data); err != nil {
			return nil, fmt.Errorf("%s %w: it is something else: %w", pending[0], ErrMalformed, err)
		}
		if len(pages) > 0 && len(page.GetParts()) > 0 {
			return nil, fmt.Errorf("%s %w as a part: it has parts of its own", pending[0], ErrMalformed)
		}
		for _, part := range page.GetParts() {
			pending = append(pending, ParseHash(part))
		}
		pages = append(pages, page)
	}
	return pages, nil
}

// Bytes returns whatever is stored under a hash.
func (l *Library) Bytes(hash Hash) ([]byte, error) { return l.fetch(hash) }
