package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/coppice/coppice/internal/storage/repair"
)

// lateness is how long after its time a batch may be committed. A restore to a time reads so much further.
const lateness = 5 * time.Second

// errNoBackup is wrapped by the error for an era that has nothing.
var errNoBackup = errors.New("holds no backup")

// Plan is what to restore from a place.
type Plan struct {
	// Pieces and Note are for [repair.Restoring].
	Pieces []repair.Piece
	Note   []byte
	// Reaches is when the last piece was made. Of a cluster's partitions it is the latest.
	Reaches time.Time
	// Warnings say where the plan may not be what the user expects.
	Warnings []string

	place place
	until time.Time
}

// Find plans a restore to a time or, if that is zero, to the latest moment. It reads only names and markers.
// The caller closes the plan.
func Find(ctx context.Context, address string, until time.Time) (*Plan, error) {
	p, err := openPlace(address)
	if err != nil {
		return nil, err
	}
	plan := &Plan{place: p, until: until}
	if err := plan.pickEra(ctx); err != nil {
		p.close()
		return nil, err
	}
	return plan, nil
}

// Close must follow the reading of the pieces.
func (p *Plan) Close() { p.place.close() }

func (p *Plan) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// pickEra takes the history that the service had at the plan's time.
func (p *Plan) pickEra(ctx context.Context) error {
	eras, err := listEras(ctx, p.place, nil)
	if err != nil {
		return err
	}
	// The first era has the history from before it began, too.
	for len(eras) > 1 && !p.until.IsZero() && eras[len(eras)-1].Began.After(p.until) {
		eras = eras[:len(eras)-1]
	}
	for i, e := range slices.Backward(eras) {
		err := p.addEra(ctx, e)
		if errors.Is(err, errNoBackup) {
			p.warnf("the service that began %s at %s finished no backup, so this is the history from before that",
				p.place.describe(e.dir), stamp(e.Began))
			continue
		}
		if err != nil && i > 0 {
			return fmt.Errorf("%w. The history from before %s is in %s",
				err, stamp(e.Began), p.place.describe(eras[i-1].dir))
		}
		if err != nil {
			return err
		}
		p.Note = note{Family: e.Family}.encode()
		return p.warnOfRival(ctx, eras[:i], e)
	}
	return fmt.Errorf("%s %w; name the place that ingest's --backup-to had, or the files of a backup",
		p.place.describe(""), errNoBackup)
}

// warnOfRival tells of a service that went on writing after a copy of it had begun the chosen era.
func (p *Plan) warnOfRival(ctx context.Context, earlier []*era, chosen *era) error {
	if len(earlier) == 0 {
		return nil
	}
	rival := earlier[len(earlier)-1]
	last, err := lastWritten(ctx, p.place, rival)
	if last.After(chosen.Began) {
		p.warnf("two services have written here at once. This is the history of the one that began at %s; "+
			"for that of the other, which wrote until %s, restore from %s",
			stamp(chosen.Began), stamp(last), p.place.describe(rival.dir))
	}
	return err
}

// lastWritten returns the latest time of an era's backups, or zero.
func lastWritten(ctx context.Context, p place, e *era) (last time.Time, err error) {
	lines, err := e.lines(ctx, p)
	if err != nil {
		return last, err
	}
	for _, dir := range slices.Concat(lines...) {
		files, err := listFiles(ctx, p, dir)
		if err != nil {
			return last, err
		}
		if len(files) > 0 && files[len(files)-1].time.After(last) {
			last = files[len(files)-1].time
		}
	}
	return last, nil
}

func (p *Plan) addEra(ctx context.Context, e *era) error {
	lines, err := e.lines(ctx, p.place)
	if err != nil {
		return err
	}
	var lacking []int
	for partition, dirs := range lines {
		best, err := p.pickLine(ctx, dirs)
		if err != nil {
			return err
		}
		if best == nil {
			lacking = append(lacking, partition)
			continue
		}
		p.add(best, partition, e.Partitions)
	}
	if len(lacking) == len(lines) {
		return errNoBackup
	}
	if len(lacking) > 0 {
		return fmt.Errorf("%s has no backup of the partitions %v; give --backup-to to a node that follows them",
			p.place.describe(e.dir), lacking)
	}
	return nil
}

func (p *Plan) add(o *offer, partition, partitions int) {
	if o.warning != "" {
		p.Warnings = append(p.Warnings, o.warning)
	}
	if o.last().time.After(p.Reaches) {
		p.Reaches = o.last().time
	}
	for i, f := range o.files {
		name := o.dir + "/" + f.name()
		remedy := "move it away, and restore again from an earlier whole backup or another node's, if there is one"
		if i > 0 {
			remedy = "put back a sound copy, or move it away and restore with --until " + stamp(o.files[i-1].time)
		}
		p.Pieces = append(p.Pieces, repair.Piece{
			Name:       p.place.describe(name),
			Bytes:      f.bytes,
			Partition:  partition,
			Partitions: partitions,
			Remedy:     remedy,
			Open:       func(ctx context.Context) (io.ReadCloser, error) { return p.place.get(ctx, name) },
		})
	}
}

// stamp writes a time as --until takes it.
func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
