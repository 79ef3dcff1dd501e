package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// settings are the same for all scenarios of a run.
type settings struct {
	// programs is the folder with ingest, coppice and the Go driver.
	programs  string
	transport string
	seed      uint64
	count     int
	parallel  int
	patience  time.Duration
	verbose   bool
}

// suite plays scenarios side by side, and keeps the score.
type suite struct {
	settings
	folder string

	mu                      sync.Mutex
	out                     io.Writer
	passed, failed, skipped int
}

// run plays each script with each cast, which is the drivers that a script's shards take in turn.
func (s *suite) run(ctx context.Context, scripts []*script, casts [][]*pool) (passed bool, err error) {
	s.folder, err = os.MkdirTemp("", "coppice-conformance")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(s.folder) //nolint:errcheck // It is in the temporary folder.

	for _, cast := range casts {
		began := time.Now()
		before := s.passed
		s.playAll(ctx, scripts, cast)
		for _, drivers := range cast {
			if err := drivers.close(s.patience); err != nil {
				s.fail("the end of "+drivers.variant.String(), err)
			}
		}
		fmt.Fprintf(s.out, "%s: %d passed in %.0f s\n", namesOf(cast), s.passed-before, time.Since(began).Seconds())
	}
	if s.skipped > 0 {
		fmt.Fprintf(s.out, "%d did not apply\n", s.skipped)
	}
	fmt.Fprintf(s.out, "%d passed, %d failed\n", s.passed, s.failed)
	return s.passed > 0 && s.failed == 0 && ctx.Err() == nil, ctx.Err()
}

func (s *suite) playAll(ctx context.Context, scripts []*script, cast []*pool) {
	var playing errgroup.Group
	playing.SetLimit(s.parallel)
	for number, script := range scripts {
		if reason := script.except[cast[0].variant.language]; reason != "" {
			s.tell(&s.skipped, "n/a  %s (%s): %s\n", script.name, namesOf(cast), reason)
			continue
		}
		for round := range s.count {
			playing.Go(func() error {
				if ctx.Err() == nil {
					s.play(ctx, script, cast, number, round)
				}
				return nil
			})
		}
	}
	_ = playing.Wait() // Failures are in the score.
}

func (s *suite) play(ctx context.Context, script *script, cast []*pool, number, round int) {
	began := time.Now()
	p := &play{settings: s.settings, ctx: ctx, cast: cast, turn: number + round}
	p.seed += uint64(round)
	err := p.run(script, s.folder)
	title := fmt.Sprintf("%s (%s, seed %d)", script.name, p.describeShards(), p.seed)
	switch {
	case err != nil:
		s.fail(title, err)
	case s.verbose:
		s.tell(&s.passed, "ok   %s %.1f s\n", title, time.Since(began).Seconds())
	default:
		s.tell(&s.passed, "")
	}
}

func (s *suite) fail(title string, err error) {
	s.tell(&s.failed, "FAIL %s\n    %s\n", title, strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "\n    "))
}

func (s *suite) tell(score *int, format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*score++
	fmt.Fprintf(s.out, format, args...)
}

func namesOf(cast []*pool) string {
	var names []string
	for _, drivers := range cast {
		names = append(names, drivers.variant.String())
	}
	return strings.Join(names, ", ")
}
