package store

import (
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/model/design"
)

func TestAFileFromBeforeMarksKeepsItsManifests(t *testing.T) {
	s := openStore(t, t.TempDir())
	stage := func(kind BlobKind, data string) BlobID {
		run := s.NewRun("")
		run.AddBlob(Blob{Kind: kind, Data: []byte(data)})
		must(t, s.Commit([]*Run{run}))
		return BlobID{Hash: design.HashOf([]byte(data)), Kind: kind}
	}
	want := map[BlobID]Mark{stage(ManifestBlob, "old manifest"): Kept, stage(DesignBlob, "old design"): Unmarked}
	must(t, s.update(func(tx *bolt.Tx) error { return tx.DeleteBucket(marksBucket) }))
	check := func() {
		for id, mark := range want {
			if got, isStored, err := s.MarkOf(id); got != mark || !isStored || err != nil {
				t.Errorf("%v has the mark %d, not %d: %t, %v", id, got, mark, isStored, err)
			}
		}
	}
	check()
	want[stage(ManifestBlob, "new manifest")] = Unmarked
	check()
}
