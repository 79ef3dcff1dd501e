package client

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/events"
)

// A broker that is cut from its peers keeps its clients and answers their pings, while a cluster's nodes leave it. A
// client must follow them, and has only its requests to go by. At first they go down the dead routes and nothing comes
// back. Once the broker has given those up, it says that nobody answers.
//
// Either may also be a slow or a stopped service. To move is then of no use, but costs only requests sent again.
const (
	// silentAfter is how late a reply may be, with nothing else arriving either, before the broker is suspected.
	silentAfter = 5 * time.Second
	// firstMove is how long a broker may have nobody to answer. It is less than a command's patience.
	firstMove = time.Second
	// moveEvery is how long each further broker gets, which keeps an outage from churning the connections.
	moveEvery = 5 * time.Second
)

var (
	errNobody = events.Errorf(events.Unavailable, "no Coppice service answers on this NATS server; start ingest with --nats")
	errSilent = events.Errorf(events.Unavailable, "no reply from the service, or anything else from the NATS server; is ingest running?")
)

func canMove(conn *nats.Conn) bool { return conn.IsConnected() && len(conn.Servers()) > 1 }

// mover takes a connection off a broker through which one call reaches no service.
// Calls that share the connection learn of each other's moves from its count of reconnects.
type mover struct {
	conn *nats.Conn
	// due is when to move if nobody has answered since the last try. It is zero while somebody has.
	due time.Time
	// reconnects is the connection's count when due was set.
	reconnects uint64
	hasMoved   bool
}

// consider takes the failure of a try, and reports whether that has led to the call's first move.
func (m *mover) consider(failure error) (isFirstMove bool) {
	reconnects := m.conn.Stats().Reconnects
	switch {
	case !canMove(m.conn):
		return false
	case errors.Is(failure, errSilent):
		return m.move()
	case !errors.Is(failure, errNobody):
		m.due = time.Time{}
	case m.due.IsZero() && !m.hasMoved:
		m.due = time.Now().Add(firstMove)
	case m.due.IsZero() || reconnects != m.reconnects:
		m.due = time.Now().Add(moveEvery)
	case time.Now().After(m.due):
		return m.move()
	}
	m.reconnects = reconnects
	return false
}

func (m *mover) move() (isFirst bool) {
	_ = m.conn.ForceReconnect() // It fails only on a connection that is closed.
	m.due = time.Time{}
	isFirst = !m.hasMoved
	m.hasMoved = true
	return isFirst
}

// silence measures for how long a connection has received nothing.
type silence struct {
	conn     *nats.Conn
	received uint64
	since    time.Time
}

// exceeds must be called often, since it sees only that something has come since the last call.
func (s *silence) exceeds(d time.Duration) bool {
	received := s.conn.Stats().InMsgs
	if received != s.received || s.since.IsZero() {
		s.received = received
		s.since = time.Now()
	}
	return time.Since(s.since) > d
}
