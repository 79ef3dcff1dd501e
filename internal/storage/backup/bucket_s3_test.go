//go:build s3

package backup

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/s3test"
)

func TestARealBucket(t *testing.T) {
	address, dir := s3test.Start(t)
	s := newStepper(t, address, newClock(), Service{ID: "one"})
	// This takes the whole backups past one part of an upload.
	large := make([]byte, leastPartBytes+1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large) // It can't fail.
	run := s.store.NewRun("")
	run.AddBlob(store.Blob{Kind: store.DesignBlob, Data: large})
	must(t, s.store.Commit([]*store.Run{run}))
	s.writeAndStep(3)
	s.restores(latest, 3)

	s.service.Data = filepath.Join(s.service.Data, "absent") // So they are sent with no known size.
	s.pass(25 * time.Hour)
	s.writeAndStep(2)
	s.pass(73 * time.Hour)
	s.pruneNow()
	s.restores(latest, 5)
	if wholes, _ := filepath.Glob(dir + "/*/*/*.whole"); len(wholes) != 1 {
		t.Errorf("pruning has left %q", wholes)
	}

	wantError(t, newStepper(t, address, s.clock, Service{ID: "two"}).try(), "holds another service's backups")
	_, err := Find(t.Context(), address+"-other", latest)
	wantError(t, err, "holds no backup")
	_, err = Find(t.Context(), "s3://absent", latest)
	wantError(t, err, "there is no bucket absent")
	t.Setenv("AWS_SECRET_ACCESS_KEY", os.Getenv("AWS_SECRET_ACCESS_KEY")+"x")
	_, err = Find(t.Context(), address, latest)
	wantError(t, err, "AWS_SECRET_ACCESS_KEY")
}
