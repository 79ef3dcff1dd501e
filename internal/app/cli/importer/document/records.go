package document

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/coppice/coppice/internal/base/source"
)

// Member is a member of an object that has no message in the schema.
type Member struct {
	Name    string
	NameAt  source.Position
	Value   json.RawMessage
	ValueAt source.Position
}

// Records reads a text that is one list of objects. It hands each object's members to each, with where it starts.
func Records(text *source.Reader, each func([]Member, source.Position) error) error {
	s := scanner{Reader: text}
	err := s.items('[', ']', func() error {
		s.SkipSpace()
		at := s.Position()
		var members []Member
		err := s.items('{', '}', func() error {
			member, err := s.member()
			members = append(members, member)
			return err
		})
		if err != nil {
			return err
		}
		return each(members, at)
	})
	if err != nil {
		return err
	}
	return s.end()
}

func (s *scanner) member() (Member, error) {
	name, nameAt, err := s.name()
	if err != nil {
		return Member{}, err
	}
	separated := s.take(':')
	if !separated {
		return Member{}, s.unexpected(`":"`)
	}
	v, err := s.value()
	switch {
	case err != nil:
		return Member{}, err
	case v.open:
		return Member{}, v.unclosed()
	case !json.Valid(v.text):
		return Member{}, v.at.Errorf("the value of %.40q is malformed; %s", name, remedyFor(v.text))
	}
	return Member{Name: name, NameAt: nameAt, Value: slices.Clone(v.text), ValueAt: v.at}, nil
}

var notFinite = regexp.MustCompile(`(?i)(^|[:,\[])\s*-?(nan|inf)`)

func remedyFor(malformed []byte) string {
	if notFinite.Match(malformed) {
		return "it holds a NaN or an infinity, so give a finite number"
	}
	return "look for a missing or stray comma or quote"
}
