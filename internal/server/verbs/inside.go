package verbs

import (
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Inside is the service as a part of the same process has it, such as the console, which needs more than the verbs' answers.
type Inside interface {
	Answerer
	World(name string, seq uint64) (*world.World, error)
	SeqAt(name string, at time.Time) (uint64, error)
	Designs() *design.Library
}

// World returns a world, frozen, at a seq or, for 0, as it is.
func (s *Service) World(name string, seq uint64) (*world.World, error) {
	c := call{Service: s, world: name}
	if _, err := c.head(); err != nil {
		return nil, err
	}
	if seq == 0 {
		return s.sequencer.Current(name)
	}
	return c.stateAt(seq)
}

// SeqAt returns the last seq that a world had at a time, or 0.
func (s *Service) SeqAt(name string, at time.Time) (uint64, error) {
	if err := events.CheckWorld(name); err != nil {
		return 0, err
	}
	return s.store.SeqAt(name, at.UnixMicro())
}

// Designs returns the library of the service's designs.
func (s *Service) Designs() *design.Library { return s.history.Designs() }
