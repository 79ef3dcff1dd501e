package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/coppice/coppice/events"
)

// haltedName is the file in a partition's folder that holds the reason for a lasting halt.
const haltedName = "HALTED"

// halt is a reason to stop following, which no retry would cure.
type halt struct {
	error
	// lasting is set if the node's data can no longer be trusted, so that a restart must not serve it either.
	lasting bool
}

func lastingHalt(format string, args ...any) halt {
	return halt{error: fmt.Errorf(format, args...), lasting: true}
}

// streamWentBack halts the follower when the stream gives a new message a number that it has already applied.
func (f *follower) streamWentBack(seq uint64) {
	f.stop(lastingHalt("the stream %s has put a new message at %d, where this node had applied another: "+
		"it was %s, or has lost messages; %s", streamName(f.partition), seq, madeAnew, f.progress.extent()))
}

// anotherMessageAt is the halt for a message that differs from the one that the follower had under its number.
func (f *follower) anotherMessageAt(seq uint64) halt {
	return lastingHalt("message %d of the stream %s is not the one that this node applied: the stream was %s; %s",
		seq, streamName(f.partition), madeAnew, f.progress.extent())
}

// recordHalt tells the operator, the other nodes and, if the halt is lasting, the next start.
func (f *follower) recordHalt(reason halt) {
	f.log.Error("halted, and no longer serving the partition; see docs/cluster.md", "cause", reason.error)
	f.progress.setState(events.FollowerState_halted, reason.Error())
	if !reason.lasting {
		return
	}
	dirErr := os.MkdirAll(f.dir, 0o700)
	writeErr := os.WriteFile(filepath.Join(f.dir, haltedName), []byte(reason.Error()), 0o600)
	if err := errors.Join(dirErr, writeErr); err != nil {
		f.log.Error("cannot note the halt; don't restart this node on its data", "cause", err)
	}
}

// earlierHalt returns the halt that an earlier run has left in the folder, or nil.
func (f *follower) earlierHalt() error {
	why, err := os.ReadFile(filepath.Join(f.dir, haltedName))
	if err == nil {
		return halt{error: errors.New(string(why))}
	}
	return nil
}
