package natsapi

import "testing"

func TestAFullBacklogAdmitsOnlySmallAnswersUntilItDrains(t *testing.T) {
	const page = 1 << 20
	var held int64
	backlog := &Backlog{Limit: 3 * page, Measure: func() int64 { return held }}
	for held < backlog.Limit {
		if !backlog.admits(page) {
			t.Fatalf("a page is refused with %d bytes held", held)
		}
		held += page
	}
	if backlog.admits(page) || !backlog.admits(smallAnswer) {
		t.Error("a full backlog must refuse a page, and admit a receipt")
	}
	held = 0
	backlog.measuredAt = backlog.measuredAt.Add(-measureEvery)
	if !backlog.admits(page) {
		t.Error("a page is refused after the clients have read theirs")
	}
}
