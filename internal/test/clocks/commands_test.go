package clocks_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/long"
)

func TestCommandsWarnOnlyOfATimeInAWrongStretch(t *testing.T) {
	long.Test(t)
	t.Parallel()
	// All of this happens ten days ago, so the log's wrong times are past, and only the ids can tell.
	began := time.Now().Add(-10 * day)
	r := start(t, ingest.Options{}, -10*day)
	must(t, r.send("w", began))
	r.machine.SetAhead(-9 * day)
	must(t, r.send("other", began.Add(day)))
	must(t, r.send("w", began.Add(time.Hour)))
	r.machine.SetAhead(-8 * day)
	must(t, r.send("w", began.Add(2*day)))
	backup := filepath.Join(t.TempDir(), "all.backup")
	r.run(0, "backup", backup)

	for after, isWrong := range map[time.Duration]bool{2 * time.Hour: true, 36 * time.Hour: false} {
		cut := began.Add(after).UTC().Format(time.RFC3339)
		for _, args := range [][]string{
			{"rollback", "--world", "w", "--since", cut, "--operator", "ann"},
			{"log", "--world", "w", "--until", cut},
			{"export", "--world", "w", "--since", cut, "--out", filepath.Join(t.TempDir(), "rows.csv")},
			{"show", "--world", "w", "--at", cut},
			{"restore", backup, "--data", t.TempDir(), "--until", cut},
		} {
			output := r.run(0, args...)
			if strings.Contains(output, "A clock was wrong") != isWrong {
				t.Errorf("coppice %v prints:\n%s", args, output)
			}
		}
		state, err := r.Client.State(t.Context(), "w", &events.StateRequest{AtTime: timestamppb.New(began.Add(after))})
		must(t, err)
		if state.TimeInDoubt != isWrong {
			t.Errorf("the state at %s has time_in_doubt %v", cut, state.TimeInDoubt)
		}
	}
}

func TestCommandsWarnOfALogThatIsStillAhead(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.getAhead("w")
	r.wantSaid(r.run(0, "rollback", "--world", "w", "--since", "1h ago", "--operator", "ann"), "A clock was wrong")
}
