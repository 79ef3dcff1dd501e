package design

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/coppice/coppice/events"
)

// manifestPage is one stored piece of a manifest, checked. Manifests that have the same part share one copy of it,
// and with that the designs that it has loaded.
type manifestPage struct {
	// hash is zero for a page that was joined from others, and so isn't stored.
	hash    Hash
	bytes   int
	parts   []string
	renames []*events.Rename
	levels  map[string]*entry
	// names has the keys of levels, in order.
	names []string
	// closed is set if a merge would cut these levels as one page, whatever follows them.
	closed bool
}

type entry struct {
	hash    Hash
	design  atomic.Pointer[Level]
	outline atomic.Pointer[Outline]

	placeList atomic.Pointer[PlaceList]
}

func parseManifestPage(hash Hash, data []byte) (*manifestPage, error) {
	from := new(events.Manifest)
	if err := from.UnmarshalVT(data); err != nil {
		return nil, fmt.Errorf("%s %w: it is something else: %w", hash, ErrMalformed, err)
	}
	if err := from.Check(); err != nil {
		return nil, fmt.Errorf("manifest %s %w: %w", hash, ErrMalformed, err)
	}
	page := &manifestPage{hash: hash, bytes: len(data), parts: from.Parts, renames: from.Renames}
	page.levels = make(map[string]*entry, len(from.Levels))
	for name, design := range from.Levels {
		page.levels[name] = &entry{hash: ParseHash(design)}
	}
	page.names = slices.Sorted(maps.Keys(page.levels))
	page.closed = len(page.renames) == 0 && len(page.parts) == 0 && isOnePage(page.names)
	return page, nil
}

func (p *manifestPage) lastName() string { return p.names[len(p.names)-1] }

// inOrder returns pages that each have some levels, all of which sort after those of the page before.
// A client may have cut its parts anyhow. Those become one page, in which a later part wins.
func inOrder(pages []*manifestPage) []*manifestPage {
	pages = slices.DeleteFunc(pages, func(p *manifestPage) bool { return len(p.names) == 0 })
	for i := 1; i < len(pages); i++ {
		if pages[i-1].lastName() >= pages[i].names[0] {
			return []*manifestPage{joinPages(pages)}
		}
	}
	return pages
}

func joinPages(pages []*manifestPage) *manifestPage {
	joined := &manifestPage{levels: map[string]*entry{}}
	for _, page := range pages {
		maps.Copy(joined.levels, page.levels)
	}
	joined.names = slices.Sorted(maps.Keys(joined.levels))
	return joined
}
