package backup

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const timeInNames = "20060102T150405.000000Z"

var fileName = regexp.MustCompile(`^(\d{12})-(\d{12})-([0-9T.]+Z)-(\d{1,19})\.(whole|piece)$`)

// file is one backup in a line, as its name describes it.
type file struct {
	number uint64
	// after is the number that a piece goes on from. In a whole backup it is 0, or the end of the chains before it.
	after uint64
	// time is when its contents were fixed, by the clock that writes get their times from.
	time time.Time
	// position is the message up to which it has every write of a cluster's stream, or 0.
	position uint64
	isWhole  bool
	bytes    int64
}

func (f file) name() string {
	kind := "piece"
	if f.isWhole {
		kind = "whole"
	}
	return fmt.Sprintf("%012d-%012d-%s-%d.%s", f.number, f.after, f.time.UTC().Format(timeInNames), f.position, kind)
}

func parseFile(entry listed) (f file, ok bool) {
	match := fileName.FindStringSubmatch(entry.name)
	if match == nil {
		return f, false
	}
	at, err := time.Parse(timeInNames, match[3])
	f = file{time: at, isWhole: match[5] == "whole", bytes: entry.bytes}
	// The pattern lets through only numbers that fit.
	f.number, _ = strconv.ParseUint(match[1], 10, 64)
	f.after, _ = strconv.ParseUint(match[2], 10, 64)
	f.position, _ = strconv.ParseUint(match[4], 10, 64)
	return f, err == nil
}

// listFiles returns a line's backups in their order.
func listFiles(ctx context.Context, p place, dir string) ([]file, error) {
	found, err := p.list(ctx, dir)
	var files []file
	for _, entry := range found {
		if f, ok := parseFile(entry); ok {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.number, b.number) })
	return files, err
}

// lastWhole returns the index of the last whole backup from no later than a time, or -1. The zero time is no limit.
func lastWhole(files []file, by time.Time) int {
	for i, f := range slices.Backward(files) {
		if f.isWhole && (by.IsZero() || !f.time.After(by)) {
			return i
		}
	}
	return -1
}

// chain is a whole backup and the pieces that go on from it.
type chain struct {
	files []file
	// beyondGap is the first piece that can't follow, if one ends the chain.
	beyondGap *file
	// isClosed says that the line has nothing more for it, since a whole backup had to begin afresh.
	isClosed bool
}

// chainOf begins at the first file, which must be whole. It ends with the first from the given time or later, unless
// that is zero.
func chainOf(files []file, until time.Time) chain {
	c := chain{files: []file{files[0]}}
	for _, f := range files[1:] {
		if c.covers(until) {
			break
		}
		if f.isWhole && f.after == 0 {
			continue
		}
		if f.after > c.last().number {
			c.beyondGap = &f
			break
		}
		if f.isWhole {
			c.isClosed = true
			break
		}
		c.files = append(c.files, f)
	}
	return c
}

func (c chain) last() file { return c.files[len(c.files)-1] }

// covers reports whether the chain goes as far as a time that is not zero.
func (c chain) covers(until time.Time) bool { return !until.IsZero() && !c.last().time.Before(until) }

// isSound reports whether a line restores to its latest moment, and that is at least the given number.
func isSound(files []file, through uint64) bool {
	whole := lastWhole(files, time.Time{})
	if whole < 0 {
		return false
	}
	c := chainOf(files[whole:], time.Time{})
	return c.beyondGap == nil && c.last().number >= through
}
