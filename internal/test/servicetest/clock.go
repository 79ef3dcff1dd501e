package servicetest

import (
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
)

// Machine has clocks that a test can set. They run with the real ones, and the zero Machine's are right.
type Machine struct {
	mu sync.Mutex
	// wrongBy is how far the time of day is ahead of the true time.
	wrongBy time.Duration
	passed  time.Duration
	// stoppedAt is set if no time passes but what the test lets.
	stoppedAt time.Time
}

// StoppedMachine returns one whose clocks begin at the true time, and move only by [Machine.Pass].
func StoppedMachine() *Machine { return &Machine{stoppedAt: time.Now().Round(0)} }

// Read is a [clock.Source].
func (m *Machine) Read() (wall time.Time, running time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	wall = m.stoppedAt
	if wall.IsZero() {
		wall, running = clock.Machine()
	}
	return wall.Add(m.passed + m.wrongBy), running + m.passed
}

// True returns the true time, which is the real one and all that the test has let pass.
func (m *Machine) True() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Now().Round(0).Add(m.passed)
}

// SetAhead puts the time of day so far ahead of the true time. 0 sets it right.
func (m *Machine) SetAhead(by time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wrongBy = by
}

// Pass lets time go by at once.
func (m *Machine) Pass(d time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.passed += d
}
