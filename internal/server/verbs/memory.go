package verbs

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/budget"
)

const (
	// DefaultMemory is the limit of a service that is given none, as in a test.
	DefaultMemory = 2 << 30

	// pageBytes is about what a full page takes while it is made: its messages, and their encoding.
	pageBytes = 8 << 20
	// DecodedFactor is the most by which a design or a page grows when it is decoded.
	DecodedFactor = 8

	// memoryPatience is how long a request waits for room. It is well within the time that a client waits for a reply.
	memoryPatience = 5 * time.Second
)

// Memory is the limit that all of a process's services share. It is cut into parts
// that can't starve each other, so that readers never keep ordinary play from being written:
//
//	a quarter   requests in progress, at the Gate, and at most maxHeldBytes
//	a half      the work of answering, and the caches in what that leaves
//	an eighth   answers that wait for their clients to take them, over HTTP and again in an embedded broker
//
// The rest is for the garbage collector. The worlds in play, and their designs, are beside the limit.
type Memory struct {
	Limit    int64
	Gate     Gate
	Work     *budget.Budget
	Outgoing *budget.Budget
	// rebuilds bounds the past states that are being made, whose size isn't known before. Each keeps a core busy.
	rebuilds *semaphore.Weighted
}

// NewMemory shares a limit out.
func NewMemory(limit int64) *Memory {
	return &Memory{
		Limit:    limit,
		Gate:     Gate{limit: gateBytes(limit)},
		Work:     budget.New(limit / 2),
		Outgoing: budget.New(limit / 8),
		rebuilds: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
	}
}

// Unread is the share of the answers that wait in an embedded broker.
func (m *Memory) Unread() int64 { return m.Limit / 8 }

// NoRoom is the refusal for want of memory.
func NoRoom() *events.Error {
	return events.Errorf(events.Overloaded,
		"the service has no memory left for this request; send it again in a moment, or raise --max-memory")
}

// reserve holds some bytes for the call, in place of any that it holds, until it ends or calls release.
func (c *call) reserve(bytes int64) error {
	c.release()
	if c.giveBack = c.memory.Work.TryReserve(bytes); c.giveBack != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, memoryPatience)
	defer cancel()
	var err error
	if c.giveBack, err = c.memory.Work.Reserve(ctx, bytes); err != nil {
		return NoRoom()
	}
	return nil
}

// release must come before any long wait, so that a held request costs no more than its body.
func (c *call) release() {
	if c.giveBack != nil {
		c.giveBack()
		c.giveBack = nil
	}
}

// rebuilding runs work that makes a whole state, or its bytes, when its turn comes.
func (c *call) rebuilding(work func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), memoryPatience)
	defer cancel()
	if c.memory.rebuilds.Acquire(ctx, 1) != nil {
		return NoRoom()
	}
	defer c.memory.rebuilds.Release(1)
	return work()
}
