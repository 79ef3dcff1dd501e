package outbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Contents are what an outbox holds.
type Contents struct {
	// Calls have no answer yet. The oldest is first.
	Calls [][]byte
	// Sent says how many of them may have been sent, in the request with that Head.
	Sent int
	Head []byte
	// Note is that of the last [Outbox.Finish].
	Note []byte

	owner string
}

// read returns what a file holds, less a torn end. A file that isn't there holds nothing.
func read(path string) (Contents, error) {
	var c Contents
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	if bytes.HasPrefix([]byte(magic), data) {
		return c, nil
	}
	rest, ours := bytes.CutPrefix(data, []byte(magic))
	if !ours {
		return c, fmt.Errorf("%s is no outbox, or that of a later version; name another folder, or upgrade", path)
	}
	for {
		f, sound := firstFrame(rest)
		if !sound && !holdsBegin(rest) {
			return c, nil
		}
		if !sound || !c.take(f) {
			return c, fmt.Errorf("%s is damaged at byte %d, and to send the rest might double events; "+
				"move the file away to go on without them", path, len(data)-len(rest))
		}
		rest = rest[f.size():]
	}
}

// take reports false for a frame that makes no sense.
func (c *Contents) take(f frame) bool {
	if f.count < 0 || f.count > len(c.Calls) {
		return false
	}
	switch f.kind {
	case ownerFrame:
		c.owner = string(f.data)
	case callFrame:
		c.Calls = append(c.Calls, f.data)
	case beginFrame:
		c.Sent = f.count
		c.Head = f.data
	case finishFrame:
		c.Calls = c.Calls[f.count:]
		c.Sent = 0
		c.Head = nil
		c.Note = f.data
	default:
		return false
	}
	return true
}

// encode returns the shortest file that holds the same.
func (c *Contents) encode() []byte {
	data := frame{kind: ownerFrame, data: []byte(c.owner)}.appendTo([]byte(magic))
	data = frame{kind: finishFrame, data: c.Note}.appendTo(data)
	for _, call := range c.Calls {
		data = frame{kind: callFrame, data: call}.appendTo(data)
	}
	if c.Sent > 0 {
		data = frame{kind: beginFrame, count: c.Sent, data: c.Head}.appendTo(data)
	}
	return data
}
