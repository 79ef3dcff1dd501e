package outbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) (*Outbox, Contents) {
	t.Helper()
	o, left, err := Open(dir, "a")
	check(t, err)
	t.Cleanup(func() { check(t, o.Close()) })
	return o, left
}

func describe(c Contents) string { return fmt.Sprintf("%s %d %s %s", c.Calls, c.Sent, c.Head, c.Note) }

// written returns a file with every kind of step, and what it holds at each of its lengths that ends a step.
func written(t *testing.T) ([]byte, map[int]string) {
	o, _ := open(t, t.TempDir())
	held := map[int]string{0: describe(Contents{})}
	for _, step := range []func(){
		func() { o.Finish(0, []byte("first")) },
		func() { check(t, o.Add([]byte("one"))) },
		func() { check(t, o.Add([]byte("two"))) },
		func() { check(t, o.Begin(1, []byte("id-1"))) },
		func() { check(t, o.Add([]byte("three"))) },
		func() { o.Finish(1, []byte("second")) },
		func() { check(t, o.Begin(2, []byte("id-2"))) },
		func() { check(t, o.Add([]byte("four"))) },
	} {
		step()
		held[int(o.size)] = describe(o.held)
	}
	if got, want := describe(o.held), "[two three four] 2 id-2 second"; got != want {
		t.Fatalf("it holds %s, want %s", got, want)
	}
	data, err := os.ReadFile(o.path)
	check(t, err)
	return data, held
}

func TestATornFileHoldsItsWholeSteps(t *testing.T) {
	data, held := written(t)
	path := filepath.Join(t.TempDir(), "events")
	var want string
	for length := range len(data) + 1 {
		if held[length] != "" {
			want = held[length]
		}
		torn := [][]byte{data[:length]}
		if length >= len(magic) { // A disk may also have lengthened the file, and written nothing.
			torn = append(torn, slices.Concat(data[:length], make([]byte, 64)))
		}
		for _, file := range torn {
			check(t, os.WriteFile(path, file, 0o600))
			left, err := read(path)
			check(t, err)
			if got := describe(left); got != want {
				t.Fatalf("cut at byte %d, it holds %s; want %s", length, got, want)
			}
		}
	}
}

func TestATornFileGoesOn(t *testing.T) {
	data, _ := written(t)
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "events"), data[:len(data)-2], 0o600))
	o, _ := open(t, dir)
	check(t, o.Add([]byte("five")))
	check(t, o.Close())
	_, left := open(t, dir)
	if got, want := describe(left), "[two three five] 2 id-2 second"; got != want {
		t.Fatalf("it holds %s, want %s", got, want)
	}
}

func TestDamageBeforeARequestIsRefused(t *testing.T) {
	data, _ := written(t)
	path := filepath.Join(t.TempDir(), "events")
	for i := range bytes.Index(data, []byte("id-2")) - headBytes {
		damaged := slices.Clone(data)
		damaged[i] ^= 0x40
		check(t, os.WriteFile(path, damaged, 0o600))
		if _, err := read(path); err == nil {
			t.Fatalf("a fault in byte %d went unseen", i)
		}
	}
}

func TestAFolderHasOneClientAndOneOwner(t *testing.T) {
	dir := t.TempDir()
	o, _ := open(t, dir)
	check(t, o.Add([]byte("one")))
	if _, _, err := Open(dir, "a"); err == nil || !strings.Contains(err.Error(), "cannot lock") {
		t.Fatalf("a second client got %v", err)
	}
	check(t, o.Close())
	if _, _, err := Open(dir, "b"); err == nil || !strings.Contains(err.Error(), "holds events of a") {
		t.Fatalf("another owner got %v", err)
	}
}

func TestAFileThatIsNeverEmptyStaysSmall(t *testing.T) {
	dir := t.TempDir()
	o, _ := open(t, dir)
	call := make([]byte, 64<<10)
	check(t, o.Add(call))
	for range 100 {
		check(t, o.Add(call))
		o.Finish(1, nil)
	}
	info, err := os.Stat(o.path)
	check(t, err)
	check(t, o.Close())
	_, left := open(t, dir)
	if info.Size() > 2*slackBytes || len(left.Calls) != 1 {
		t.Fatalf("%d bytes hold %d calls", info.Size(), len(left.Calls))
	}
}
