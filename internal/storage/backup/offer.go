package backup

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// offer is what one line can give to a plan.
type offer struct {
	dir string
	chain
	// fault is set if the line once went further than its chain does, and the plan needs that. tip is its last file.
	fault error
	tip   file
	// isFromLater says that the whole backup was made after the plan's time, and so lacks what was trimmed meanwhile.
	isFromLater bool
	warning     string
}

// pickLine returns the best offer of one partition's lines, or nil if they have no files. A fault in one line is
// passed over only if another makes up for it.
func (p *Plan) pickLine(ctx context.Context, dirs []string) (*offer, error) {
	var best, faulty *offer
	for _, dir := range dirs {
		files, err := listFiles(ctx, p.place, dir)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			continue
		}
		o := p.offerOf(dir, files)
		switch {
		case o.fault == nil && (best == nil || p.prefers(o, best)):
			best = o
		case o.fault != nil && (faulty == nil || isFurther(o.tip, faulty.tip)):
			faulty = o
		}
	}
	if faulty == nil {
		return best, nil
	}
	if best == nil || !best.covers(p.until) && faulty.tip.position > best.last().position {
		return nil, faulty.fault
	}
	p.warnf("%s lacks a file, so another node's backups are used", p.place.describe(faulty.dir))
	return best, nil
}

func (p *Plan) prefers(a, b *offer) bool {
	if a.isFromLater == b.isFromLater {
		return isFurther(a.last(), b.last())
	}
	// The earlier whole backup is the better one, if its pieces go far enough.
	early, late := a, b
	if a.isFromLater {
		early, late = b, a
	}
	isEnough := early.covers(p.until) || early.last().position >= late.last().position
	return isEnough == (early == a)
}

// isFurther goes by the stream where it can, since the nodes' clocks may differ.
func isFurther(a, b file) bool {
	if a.position != b.position {
		return a.position > b.position
	}
	return a.time.After(b.time)
}

func (p *Plan) offerOf(dir string, files []file) *offer {
	o := &offer{dir: dir, tip: files[len(files)-1]}
	if whole := lastWhole(files, p.until); whole >= 0 {
		var end time.Time
		if !p.until.IsZero() {
			end = p.until.Add(lateness)
		}
		o.chain = chainOf(files[whole:], end)
		if o.covers(p.until) || o.isClosed {
			return o
		}
		files = files[whole+1:]
	}
	// A whole backup has the history from before it, so the next one stands in for pieces that don't reach the time.
	next := slices.IndexFunc(files, func(f file) bool { return f.isWhole })
	switch {
	case next >= 0:
		if o.files == nil || o.beyondGap != nil {
			o.warning = fmt.Sprintf("no chain in %s reaches that time, so this is from the whole backup of %s, "+
				"which lacks any world that was deleted before then", p.place.describe(dir), stamp(files[next].time))
		}
		o.chain = chain{files: files[next : next+1]}
		o.isFromLater = true
	case o.files == nil:
		o.fault = fmt.Errorf("%s has pieces, but not the whole backup that they go on from; put that back",
			p.place.describe(dir))
	case o.beyondGap != nil:
		o.fault = fmt.Errorf("a piece is missing from %s: %s goes on from number %d; "+
			"put that back, or restore what came before with --until %s",
			p.place.describe(dir), o.beyondGap.name(), o.beyondGap.after, stamp(o.last().time))
	}
	return o
}
