package ingest_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// withFullDisk fails this process's writes to any file past 128 KiB.
func withFullDisk(t *testing.T, f func()) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	set := func(size uint64) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: limit.Max}); err != nil {
			t.Fatal(err)
		}
	}
	set(128 << 10)
	defer set(limit.Cur)
	f()
}

func TestAFullDiskGivesNoReceiptAndShowsNothing(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	request(t, s, "w.control", batch(design))
	random := rand.New(rand.NewPCG(1, 0))
	var plants []string // They compress to more than the disk's room.
	for range 1800 {
		custom := make([]string, 32)
		for i := range custom {
			custom[i] = fmt.Sprintf("%.6f", random.Float32())
		}
		plants = append(plants, ofPines("instance_added", `, "at": [1, 2, 3], "custom": [%s]`, strings.Join(custom, ",")))
	}
	before, planting := string(request(t, s, "w.state", `{}`).Data), batch(plants...)
	var refusal, during string
	withFullDisk(t, func() {
		refusal, during = string(request(t, s, "w.append", planting).Data), string(request(t, s, "w.state", `{}`).Data)
	})
	if !strings.Contains(refusal, `"Unavailable"`) || !strings.Contains(refusal, "disk is full") || during != before {
		t.Errorf("the batch got %s, and the state went from %s to %.200s", refusal, before, during)
	}
	expect(t, s, "w.append", planting, `{"seq":"1801","epoch":"1","play_time":0}`)
}
