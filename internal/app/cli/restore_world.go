package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/repair"
)

// worldRestore is `restore --world`, which puts one world back into the running service.
type worldRestore struct {
	*app
	line             *commandLine
	world            worldName
	apply, again     *bool
	operator, reason *string
}

// restoreSummary is what the command prints with --json.
type restoreSummary struct {
	World string `json:"world"`
	// WasSeq is the world's seq before, ToSeq the backup's last, and Seq that of the world_restored.
	WasSeq  uint64    `json:"was_seq,string"`
	ToSeq   uint64    `json:"to_seq,string"`
	ToTime  time.Time `json:"to_time"`
	Lost    uint64    `json:"lost"`
	Applied bool      `json:"applied"`
	// Repeat says that the world's last restore went back to the same point.
	Repeat bool   `json:"repeat,omitempty"`
	Seq    uint64 `json:"seq,string,omitempty"`
	Epoch  uint64 `json:"epoch,string,omitempty"`
}

// worldRestoreFlags must follow the command's own check of its arguments.
func (a *app) worldRestoreFlags(cmd *cobra.Command) *worldRestore {
	r := &worldRestore{app: a, operator: operatorFlag(cmd)}
	cmd.Short += ", or put one world back"
	cmd.Long += "\n\nWith --world in place of --data, it puts that world back into the running service, from backups\n" +
		"or from its export. Without --apply, that only says what would be lost."
	cmd.Example += "\n  coppice restore sunday.backup monday.backup --world valley --apply"
	flags := cmd.Flags()
	flags.Var(&r.world, "world", "put only this world back, into the running service")
	r.apply = flags.Bool("apply", false, "with --world: replace the world, and don't only preview")
	r.again = flags.Bool("again", false, "with --world: go on even if its last restore was to the same point")
	r.reason = flags.String("reason", "", "why, for the audit list")
	r.line = watchCommandLine(cmd, cmd.Args, "world", "data", "partitions", "apply", "again")
	return r
}

// isWanted tells the two kinds of restore apart. COPPICE_WORLD and COPPICE_DATA may both be set for other commands,
// so only a typed --world chooses this one.
func (r *worldRestore) isWanted() (bool, error) {
	typed := r.line.typed
	switch {
	case typed["world"] && (typed["data"] || typed["partitions"]):
		return false, program.Usagef("--world restores into the running service, and --data and --partitions to a " +
			"new folder; give one or the other")
	case typed["world"]:
		delete(typed, "data")
		delete(typed, "partitions")
		return true, r.line.refuseVariables()
	case typed["apply"] || typed["again"]:
		return false, program.Usagef("--apply and --again go with --world; a restore to a folder replaces nothing")
	case !r.line.cmd.Flags().Changed("data"):
		return false, program.Usagef("give --data for a new folder, or --world for one world of the running service")
	}
	return false, nil
}

// sign gives either kind of restore its operator and reason. It needs neither, so that it also runs in a container
// whose user has no name.
func (r *worldRestore) sign(restoring *repair.Restoring) error {
	operator, err := operatorName(*r.operator)
	if err == nil {
		restoring.Operator = operator
	} else if *r.operator != "" {
		return err
	}
	restoring.Reason = *r.reason
	if *r.reason == "" {
		return nil
	}
	return checkNames("--reason", *r.reason)
}

func (r *worldRestore) run(ctx context.Context, restoring repair.Restoring, asJSON bool) error {
	world := string(r.world)
	// This asks nothing of the world's own log, which may be damaged.
	c, err := r.connectForLong(ctx, bus.NoWorld)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "coppice-restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // It is in the temporary folder.
	backup, err := repair.ExtractWorld(ctx, scratch, world, restoring)
	if err != nil {
		return err
	}
	defer backup.Close() //nolint:errcheck // It was only read.
	if backup.HasWrongTimes {
		r.warnOfEarlyCut(world)
	}

	preview := new(events.Restoration)
	request := &events.RestoreRequest{Seq: backup.Head.Seq, Lineage: backup.Lineage()}
	if err := c.Call(ctx, world, "restore", request, preview); err != nil {
		return err
	}
	summary := restoreSummary{
		World: world, WasSeq: preview.Now.GetSeq(), ToSeq: backup.Head.Seq, Lost: preview.Lost,
		ToTime: time.UnixMicro(backup.Head.Time).UTC(), Repeat: preview.Earlier != nil,
	}
	if !asJSON {
		r.printPreview(preview, backup)
	}
	// Whoever runs the command again after a lost answer must not lose what has been played since.
	isHeldBack := summary.Repeat && !*r.again
	if *r.apply && isHeldBack && preview.Lost > 1 {
		return fmt.Errorf("%s was restored to this point already, and has had %s since; nothing was changed. "+
			"To lose those too, add --again", world, count(int(preview.Lost-1), "event"))
	}
	if *r.apply && !isHeldBack {
		request := restoring.Described()
		request.Operator = restoring.Operator
		request.Reason = restoring.Reason
		request.Id = client.NewID()
		mark, err := r.send(ctx, c, backup, filepath.Join(scratch, "export"), request)
		if err != nil {
			return err
		}
		summary.Applied = true
		summary.Seq = mark.Seq
		summary.Epoch = mark.Epoch
	}
	if asJSON {
		return r.printSummary(summary)
	}
	r.printOutcome(summary, isHeldBack)
	return nil
}

// send writes the world to a file first, so that one that is too large is known before any of it is staged.
func (r *worldRestore) send(
	ctx context.Context, c *client.Client, backup *repair.Extract, path string, request *events.RestoreRequest,
) (*events.RestoreMark, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is deleted.
	written := &byteCounter{advance: func(int) {}}
	if err := backup.Export(io.MultiWriter(file, written)); err != nil {
		return nil, err
	}
	if written.bytes > events.MaxImportBytes {
		return nil, fmt.Errorf("%s takes %s, which is too much for one transaction; restore the backup to a folder",
			r.world, &written.bytes)
	}
	advance, done := r.progress("restoring", int64(written.bytes))
	defer done()
	in := io.TeeReader(io.NewSectionReader(file, 0, int64(written.bytes)), &byteCounter{advance: advance})
	mark, err := c.Restore(ctx, string(r.world), in, request)
	if client.Retryable(err) || errors.Is(err, context.Canceled) {
		return nil, fmt.Errorf("%w; %s is either restored or as it was, and it is safe to run this again", err, r.world)
	}
	return mark, err
}

func (r *worldRestore) printPreview(preview *events.Restoration, backup *repair.Extract) {
	now := preview.Now
	switch {
	case now == nil:
		r.printf("now:     %s doesn't exist", r.world)
	case preview.Deleted:
		r.printf("now:     %s is deleted", r.world)
	default:
		r.printf("now:     %s is at seq %d, as of %s", r.world, now.Seq, moment(now.Time))
	}
	head := backup.Head
	r.printf("backup:  seq %d, as of %s, with %s of history and %s", head.Seq,
		moment(timestamppb.New(time.UnixMicro(head.Time))), count(int(head.Seq-head.Base), "event"),
		count(backup.Slots, "slot"))
	if preview.Lost == 0 {
		r.printf("lost:    nothing")
	} else {
		r.printf("lost:    %s, from seq %d on", count(int(preview.Lost), "event"), preview.Shared+1)
	}
	if now != nil && preview.Shared == 0 {
		r.warnf("%s and the backup seem to share no history; check that the backup is of this service", r.world)
	}
}

func (r *worldRestore) printOutcome(s restoreSummary, isHeldBack bool) {
	switch {
	case s.Applied:
		r.printf("restored %s to seq %d; it goes on in epoch %d, and its shards load again", s.World, s.ToSeq, s.Epoch)
	case isHeldBack:
		r.printf("%s was restored to this point already, and nothing was changed; --apply --again repeats it", s.World)
	default:
		r.printf("nothing was changed; with --apply, the backup takes the place of %s", s.World)
	}
}
