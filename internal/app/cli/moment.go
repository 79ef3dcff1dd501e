package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/typed"
)

const momentHelp = `A moment is a seq, a time ("2030-01-31 18:00", 2030-01-31T18:00:00Z, "2h ago"), a slot or now.`

// calendar is the flag --zone, and reads a command's times and moments against one present.
type calendar struct {
	*console
	now time.Time
}

func (a *app) zoneFlag(cmd *cobra.Command) *calendar {
	c := &calendar{a.console, time.Now()}
	cmd.Flags().Func("zone", "the `ZONE` of times that name none, such as Europe/Berlin or +02:00 (default: this machine's)", func(name string) error {
		zone, err := typed.Zone(name)
		if err == nil {
			c.now = c.now.In(zone)
		}
		return err
	})
	return c
}

func (c *calendar) time(flag, text string) (time.Time, error) {
	t, err := typed.ParseTime(text, c.now)
	if err != nil {
		return t.Time, program.Usagef("%s: %w", flag, err)
	}
	c.tellZone(text, t)
	return t.Time, nil
}

func (c *calendar) moment(flag, text string) (typed.Moment, error) {
	m, err := typed.ParseMoment(text, c.now)
	if err != nil {
		return m, program.Usagef("%s: %w", flag, err)
	}
	if m.Time != nil {
		if c.tellZone(text, *m.Time); m.Time.After(c.now) {
			c.warnf("%q is still to come, and stands for now", text)
		}
	}
	return m, nil
}

func (c *calendar) tellZone(text string, t typed.Time) {
	if t.Assumed {
		c.remarkf("taking %q in zone %s (%s), as %s; --zone names another",
			text, t.Location(), t.Format("MST -07:00"), t.UTC().Format(time.RFC3339Nano))
	}
}

// typedMoment is a moment as given, and where on the command line.
type typedMoment struct{ flag, text string }

// connectAt reads all the moments, and only then connects and finds their seqs.
func (a *app) connectAt(ctx context.Context, dates *calendar, world string, moments ...typedMoment) (c *client.Client, seqs []uint64, err error) {
	parsed, seqs := make([]typed.Moment, len(moments)), make([]uint64, len(moments))
	for i, given := range moments {
		if parsed[i], err = dates.moment(given.flag, given.text); err != nil {
			return nil, nil, err
		}
	}
	if c, err = a.connect(); err != nil {
		return nil, nil, err
	}
	for i, m := range parsed {
		if m.Time != nil {
			a.warnOfWrongTimes(ctx, c, world, m.Time.Time)
		}
		if m.Slot != "" {
			a.warnOfMends(ctx, c, world, m.Slot)
		}
		if seqs[i], err = m.Resolve(ctx, c, world); err != nil {
			return nil, nil, err
		}
	}
	return c, seqs, nil
}
