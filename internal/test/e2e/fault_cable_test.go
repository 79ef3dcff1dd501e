package e2e

import (
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// link is one direction between two machines. While it is cut it passes nothing on, not even a close. What was sent
// meanwhile arrives once it is mended, as TCP sends it again, if the connection has lasted. The zero value is sound.
type link struct {
	mu sync.Mutex
	// mended is nil unless the link is cut.
	mended chan struct{}
	// holds is set once the present cut has held something back.
	holds bool
}

func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mended = make(chan struct{})
	l.holds = false
}

func (l *link) mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.mended)
	l.mended = nil
}

func (l *link) isHolding() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.holds
}

// pass waits until the link is sound, or the test has ended.
func (l *link) pass(ended <-chan struct{}) {
	l.mu.Lock()
	mended := l.mended
	l.holds = mended != nil
	l.mu.Unlock()
	if mended == nil {
		return
	}
	select {
	case <-mended:
	case <-ended:
	}
}

// cut cuts some links, and waits until that has held something back, which shows that they were in use.
func cut(t testing.TB, links []*link) (mend func()) {
	for _, l := range links {
		l.cut()
	}
	servicetest.Eventually(t, "the cut holds something back", func() bool {
		return slices.ContainsFunc(links, (*link).isHolding)
	})
	return func() {
		for _, l := range links {
			l.mend()
		}
	}
}

// cable is a TCP proxy on loopback, which takes its clients to an address over two links.
type cable struct {
	to        string
	out, back *link
	ended     <-chan struct{}
}

func listenOnLoopback(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// accept hands each connection to a goroutine, until the listener is closed.
func accept(listener net.Listener, handle func(net.Conn)) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go handle(near)
	}
}

// lay returns the address of a new cable.
func lay(t testing.TB, to string, out, back *link) string {
	listener := listenOnLoopback(t)
	go accept(listener, cable{to: to, out: out, back: back, ended: t.Context().Done()}.carry)
	return listener.Addr().String()
}

// carry ends when either side closes, which the end of the test sees to.
func (c cable) carry(near net.Conn) {
	defer near.Close() //nolint:errcheck // Nothing is left to lose.
	far, err := net.Dial("tcp", c.to)
	if err != nil {
		return
	}
	defer far.Close() //nolint:errcheck // Nothing is left to lose.
	var both sync.WaitGroup
	both.Go(func() { c.pump(near, far, c.out) })
	both.Go(func() { c.pump(far, near, c.back) })
	both.Wait()
}

func (c cable) pump(from, to net.Conn, over *link) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		over.pass(c.ended)
		if err != nil {
			_ = to.Close() // That is how the other side learns of the end.
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return // The other pump finds that side closed, and passes it on.
		}
	}
}
