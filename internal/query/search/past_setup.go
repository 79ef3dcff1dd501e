package search

import (
	"cmp"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// setup is a world's manifest and rules from some seq on. After a fork or a trim the log doesn't tell them, and what is
// still nil comes from a state once it is needed.
type setup struct {
	manifest *design.Hash
	rules    *settings.Rules
	// origin is the setup of that fork or trim, and since its seq.
	origin *setup
	since  uint64
}

func setupAt(seq uint64) *setup {
	s := &setup{since: seq}
	s.origin = s
	return s
}

func (p *Past) readOrigin(s *setup) error {
	if s.origin.rules != nil {
		return nil
	}
	w, err := p.stateAt(s.since)
	if err != nil {
		return err
	}
	s.origin.manifest = new(w.Manifest.Hash())
	s.origin.rules = w.Rules
	return nil
}

func (p *Past) manifestOf(s *setup) (*design.Manifest, error) {
	if s.manifest == nil {
		if err := p.readOrigin(s); err != nil {
			return nil, err
		}
	}
	return p.source.Designs.Manifest(*cmp.Or(s.manifest, s.origin.manifest))
}

func (p *Past) rulesOf(s *setup) *settings.Rules {
	if s.rules == nil && p.setsRules {
		p.fail(p.readOrigin(s))
	}
	return cmp.Or(s.rules, s.origin.rules, p.w.Rules)
}
