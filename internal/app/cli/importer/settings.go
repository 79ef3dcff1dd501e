package importer

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/document"
	"github.com/coppice/coppice/internal/base/source"
)

// Rules reads and checks a world's rules in YAML or JSON.
func Rules(file File) (*events.Rules, error) {
	return MendedRules(file, func(*events.Rules) {})
}

// MendedRules is [Rules], but lets mend change them before they are checked.
func MendedRules(file File, mend func(*events.Rules)) (*events.Rules, error) {
	rules := new(events.Rules)
	check := func() error {
		mend(rules)
		return rules.Check()
	}
	if err := file.decode(document.Target{Message: rules, NoNulls: true}, check); err != nil {
		return nil, err
	}
	return rules, nil
}

// Renames reads and checks a list of renames in YAML or JSON.
func Renames(file File) ([]*events.Rename, error) {
	holder := new(events.Manifest)
	// A key without a value would widen a rename, as from one level to all.
	target := document.Target{Message: holder, List: "renames", NoNulls: true}
	if err := file.decode(target, holder.Check); err != nil {
		return nil, err
	}
	return holder.Renames, nil
}

func (f File) decode(target document.Target, check func() error) error {
	return f.parse(func(text *source.Reader) error {
		decode := document.YAML
		if f.isJSON(text) {
			decode = document.JSON
		}
		outline, err := decode(text, target)
		if err != nil {
			return err
		}
		return outline.Locate(check())
	})
}
