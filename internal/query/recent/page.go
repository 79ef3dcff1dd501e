package recent

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// pageEventsField is the number of History.events.
const pageEventsField = 1

// Page is the answer to a read. Its events are either those of its History, or were added still encoded.
type Page struct {
	*events.History
	// encoded has count events, as fields of a History.
	encoded []byte
	count   int
}

// Len counts the page's events.
func (p *Page) Len() int { return len(p.Events) + p.count }

// Add appends an event.
func (p *Page) Add(fact Fact) {
	p.encoded = protowire.AppendTag(p.encoded, pageEventsField, protowire.BytesType)
	p.encoded = protowire.AppendVarint(p.encoded, uint64(fact.Size()))
	p.encoded = fact.AppendTo(p.encoded)
	p.count++
}

// Marshal encodes the page as a History. The page must not be used again.
func (p *Page) Marshal(format codec.Format, texts *Texts) ([]byte, error) {
	rest, err := format.Marshal(p.History)
	if err != nil || p.count == 0 {
		return rest, err
	}
	if format == codec.Protobuf {
		return append(p.encoded, rest...), nil
	}
	list, err := texts.OfPage(p.encoded, new(events.History))
	if err != nil {
		return nil, err
	}
	data := []byte(`{"events":[`)
	for i, text := range list {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, text.JSON...)
	}
	// The rest is an object too, and never an empty one, since the page has looked through some seq.
	data = append(data, "],"...)
	return append(data, rest[len("{"):]...), nil
}

// OfPage returns the events of a History in protobuf, and decodes its other fields into rest.
func (t *Texts) OfPage(page []byte, rest *events.History) ([]*Text, error) {
	var list []*Text
	for len(page) > 0 {
		number, _, size := protowire.ConsumeField(page)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		field := page[:size]
		page = page[size:]
		if number != pageEventsField {
			if err := rest.UnmarshalVT(field); err != nil {
				return nil, err
			}
			continue
		}
		event, _ := cutFact(field)
		text, err := t.of(event)
		if err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return list, nil
}
