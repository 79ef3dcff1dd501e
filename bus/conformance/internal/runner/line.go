package main

import (
	"net"
	"sync"
)

// condition is what a line does with the bytes that it is given.
type condition int

const (
	sound condition = iota
	// held keeps everything back, as a slow network does.
	held
	// mute passes requests on, and swallows their answers.
	mute
	// cut ends each connection at once.
	cut
)

// line is a TCP proxy on loopback, between a shard and the service. Its address outlasts the service's.
type line struct {
	listener net.Listener
	// target returns the service's present address, which is empty while it is down.
	target func() string

	mu        sync.Mutex
	changed   *sync.Cond
	condition condition
	conns     map[net.Conn]bool
}

func layLine(target func() string) (*line, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &line{listener: listener, target: target, conns: map[net.Conn]bool{}}
	l.changed = sync.NewCond(&l.mu)
	go l.accept()
	return l, nil
}

func (l *line) address() string { return l.listener.Addr().String() }

func (l *line) close() {
	_ = l.listener.Close() // Nothing is left to lose.
	l.set(cut)
}

// set changes the line's condition. A connection that may have lost bytes is of no more use, and is ended.
func (l *line) set(to condition) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if to == cut || l.condition == mute {
		for conn := range l.conns {
			_ = conn.Close() // It may be closed already.
		}
		clear(l.conns)
	}
	l.condition = to
	l.changed.Broadcast()
}

func (l *line) accept() {
	for {
		near, err := l.listener.Accept()
		if err != nil {
			return
		}
		go l.carry(near)
	}
}

func (l *line) carry(near net.Conn) {
	defer l.hangUp(near)
	target := l.target()
	if !l.admit(near) || target == "" {
		return
	}
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer far.Close() //nolint:errcheck // Nothing is left to lose.
	go func() {
		l.pump(far, near, true)
		l.hangUp(near)
	}()
	l.pump(near, far, false)
}

func (l *line) admit(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[conn] = true
	return l.condition != cut
}

func (l *line) hangUp(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, conn)
	_ = conn.Close() // It may be closed already.
}

func (l *line) pump(from, to net.Conn, carriesAnswers bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		now := l.awaitRelease()
		if now == cut {
			return
		}
		if now == mute && carriesAnswers {
			continue
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *line) awaitRelease() condition {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.condition == held {
		l.changed.Wait()
	}
	return l.condition
}
