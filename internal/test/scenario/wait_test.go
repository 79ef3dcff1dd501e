package scenario

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// clockFor returns a stopped clock for a script that waits, so that its readings are round, and otherwise nil.
func (r *run) clockFor(t *testing.T, path string) clock.Source {
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(script, []byte("\nwait seconds=")) {
		return nil
	}
	r.machine = servicetest.StoppedMachine()
	return r.machine.Read
}

func (r *run) wait(t *testing.T, d *datadriven.TestData) string {
	var seconds int
	d.ScanArgs(t, "seconds", &seconds)
	if d.Cmd == "jump" {
		r.machine.SetAhead(time.Duration(seconds) * time.Second)
	} else {
		r.machine.Pass(time.Duration(seconds) * time.Second)
	}
	return lines(r.news(t, r.seq))
}
