// Package outbox keeps a queue of calls in a file, so that it outlasts its process.
//
// The file is a log of three steps: a call is added; a request for the oldest calls begins; those are finished. Only a
// beginning is synced. The other two outlast a crash of the process as they are. If the machine loses them, an added
// call was never sent, and a finished one is sent again under its old id.
//
// Once most of the file is finished, what is left is written to another, which takes its place.
package outbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/coppice/coppice/internal/base/files"
)

// slackBytes is how much larger than twice its calls the file may grow.
const slackBytes = 1 << 20

var errClosed = errors.New("it is closed")

// Outbox is a folder that one process has open. Any goroutine may add to it, while one begins and finishes.
type Outbox struct {
	path string
	lock *os.File

	mu   sync.Mutex
	file *os.File
	// size is where the file's last whole frame ends.
	size int64
	held Contents
	// heldBytes is what the held calls take in the file.
	heldBytes int64
	// halted is why the file may change no more.
	halted error
}

// Open makes the folder if need be, and returns what was left in it. That must be the same owner's.
func Open(dir, owner string) (*Outbox, Contents, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, Contents{}, fmt.Errorf("cannot make the outbox: %w; name a folder that can be written", err)
	}
	lock, err := lockFile(filepath.Join(dir, "lock"))
	if err != nil {
		err = fmt.Errorf("cannot lock the outbox %s: %w; give each client a folder of its own", dir, err)
		return nil, Contents{}, err
	}
	o := &Outbox{path: filepath.Join(dir, "events"), lock: lock}
	if err := o.load(owner); err != nil {
		return nil, Contents{}, errors.Join(err, o.Close())
	}
	return o, o.held, nil
}

func (o *Outbox) load(owner string) (err error) {
	o.held, err = read(o.path)
	if err != nil {
		return err
	}
	if len(o.held.Calls) > 0 && o.held.owner != owner {
		return fmt.Errorf("%s holds events of %s; open it as that one, or name another folder", o.path, o.held.owner)
	}
	o.held.owner = owner
	for _, call := range o.held.Calls {
		o.heldBytes += int64(headBytes + len(call))
	}
	return o.rewrite()
}

// rewrite replaces the file, in one step, by one that has only what is held.
func (o *Outbox) rewrite() error {
	data := o.held.encode()
	// The lock makes one name enough, and a draft that a crash left is thus used again.
	draft, err := os.OpenFile(o.path+".part", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	// Windows renames no file that is open.
	if err := errors.Join(err, draft.Sync(), draft.Close(), o.closeFile()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), o.path); err != nil {
		return err
	}
	if err := files.SyncDir(filepath.Dir(o.path)); err != nil {
		return err
	}
	o.size = int64(len(data))
	o.file, err = os.OpenFile(o.path, os.O_WRONLY, 0)
	return err
}

// write needs o.mu. After a failure the outbox is as it was, since the next frame goes over what this one left.
func (o *Outbox) write(f frame) error {
	if o.halted != nil {
		return o.failure()
	}
	if _, err := o.file.WriteAt(f.appendTo(nil), o.size); err != nil {
		return fmt.Errorf("cannot write to the outbox: %w", err)
	}
	o.size += int64(f.size())
	o.held.take(f)
	return nil
}

// Add takes a call over, and puts it at the end.
func (o *Outbox) Add(call []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	f := frame{kind: callFrame, data: call}
	err := o.write(f)
	if err == nil {
		o.heldBytes += int64(f.size())
	}
	return err
}

// Begin returns once the disk knows that the oldest calls are being sent with a head. After an error, send nothing.
func (o *Outbox) Begin(calls int, head []byte) error {
	o.mu.Lock()
	err := o.write(frame{kind: beginFrame, count: calls, data: head})
	file := o.file
	o.mu.Unlock()
	if err != nil {
		return err
	}
	return file.Sync() // Calls are added meanwhile.
}

// Finish drops the oldest calls, replaces the note, and returns how many calls are left. A failure halts the outbox.
func (o *Outbox) Finish(calls int, note []byte) (left int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.held.Calls
	err := o.write(frame{kind: finishFrame, count: calls, data: note})
	if err == nil {
		for _, call := range before[:calls] {
			o.heldBytes -= int64(headBytes + len(call))
		}
		if o.size > 2*o.heldBytes+slackBytes {
			err = o.rewrite()
		}
	}
	o.halted = cmp.Or(o.halted, err)
	return len(o.held.Calls)
}

// Halt keeps the file as it is from now on.
func (o *Outbox) Halt(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.halted = cmp.Or(o.halted, cause)
}

// Err returns why the outbox has halted, or nil.
func (o *Outbox) Err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure()
}

func (o *Outbox) failure() error {
	if o.halted == nil {
		return nil
	}
	return fmt.Errorf("the outbox has halted, and keeps its events for the next client to open it: %w", o.halted)
}

// Close lets another client have the folder. It may be called again.
func (o *Outbox) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lock == nil {
		return nil
	}
	var err error
	if o.file != nil && len(o.held.Calls) > 0 {
		err = o.file.Sync()
	}
	err = errors.Join(err, o.closeFile(), o.lock.Close())
	o.lock = nil
	o.halted = cmp.Or(o.halted, errClosed)
	return err
}

func (o *Outbox) closeFile() error {
	if o.file == nil {
		return nil
	}
	err := o.file.Close()
	o.file = nil
	return err
}
