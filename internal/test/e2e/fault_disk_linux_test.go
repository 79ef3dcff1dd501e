package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
)

const batchesOnDisk = 5

// sweepDisk runs one short play again and again. Each time another of ingest's writes and syncs goes
// wrong with fault or, for 0, is where the power fails. It returns what is wrong with the data after a power cut.
func sweepDisk(t *testing.T, program string, fault unix.Errno) error {
	prepared := servicetest.Start(t, ingest.Options{})
	plantRow(t, prepared.Client, "w")
	prepared.Stop()
	for step, reached := 1, true; reached; step++ {
		var err error
		t.Run(fmt.Sprint("step ", step), func(t *testing.T) { reached, err = failStep(t, program, prepared.Options.Data, step, fault) })
		if err != nil {
			return fmt.Errorf("after step %d: %w", step, err)
		} else if !reached && step <= 2*batchesOnDisk {
			return fmt.Errorf("the play took only %d steps", step-1)
		}
	}
	return nil
}

func failStep(t *testing.T, program, prepared string, step int, fault unix.Errno) (reached bool, err error) {
	data := filepath.Join(t.TempDir(), "data")
	if err := os.CopyFS(data, os.DirFS(prepared)); err != nil {
		t.Fatal(err)
	}
	ctx, powerFails := context.WithCancel(t.Context())
	defer powerFails()
	d := newDisk(t, filepath.Join(data, store.FileName), step, fault, powerFails)
	service, _ := launch(t, d.start, program, "--data", data, "--listen", "127.0.0.1:0", "--http", "")
	ledger := newLedger("w")
	if service.nats != "" && ctx.Err() == nil {
		// After a failure the power goes at the worst moment: with the next receipt.
		if conn, err := bus.Connect(service.nats); err == nil {
			ledger.play(ctx, &client.Client{Conn: conn}, *seed, 0, func(done int) bool { return done < batchesOnDisk && !d.reached.Load() })
			conn.Close()
		}
	}
	service.kill()
	var survives func() bool
	if random := rand.New(rand.NewPCG(*seed, uint64(step))); fault == 0 {
		survives = func() bool { return random.IntN(2) == 0 }
	}
	d.losePower(survives)

	after, err := ingest.Start(ingest.Options{Data: data, Listen: "127.0.0.1:0"})
	if err != nil {
		return false, err
	}
	if err := errors.Join(ledger.audit(t, servicetest.Connect(t, after.URL())), after.Close()); err != nil {
		return false, err
	}
	_, err = repair.Verify(t.Context(), data, false, nil)
	return d.reached.Load(), err
}

func TestEachWriteAndSyncFailsInTurn(t *testing.T) {
	for name, fault := range map[string]unix.Errno{"power cut": 0, "I/O error": unix.EIO, "full disk": unix.ENOSPC} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := sweepDisk(t, "ingest", fault); err != nil {
				t.Error(err)
			}
		})
	}
}
