package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

var errForeign = errors.New("holds another service's backups")

// claim returns the era that the service writes to, and begins one if it must.
func (f *Follower) claim(ctx context.Context, source *Source) (*era, error) {
	f.claiming.Lock()
	defer f.claiming.Unlock()
	if e := f.era.Load(); e != nil {
		return e, nil
	}
	e, err := f.chooseEra(ctx, source)
	if err != nil {
		return nil, err
	}
	f.era.Store(e)
	f.isSuperseded.Store(false)
	return e, nil
}

func (f *Follower) chooseEra(ctx context.Context, source *Source) (*era, error) {
	remembered := readNote(source.Store)
	if err := f.putMarkerBack(ctx, remembered); err != nil {
		return nil, err
	}
	eras, err := listEras(ctx, f.place, nil)
	if err != nil {
		return nil, err
	}
	next := &era{
		Format:     layoutVersion,
		Number:     1,
		Service:    f.name,
		Family:     f.name,
		Partitions: f.service.Partitions,
		Began:      source.Now().UTC(),
	}
	if len(eras) == 0 {
		next.dir = eraDir(next)
		return next, f.begin(ctx, next)
	}

	latest := eras[len(eras)-1]
	hasWrittenHere := slices.ContainsFunc(eras, func(e *era) bool { return e.Service == f.name })
	if eras[0].dir == "" || !hasWrittenHere && remembered.Family != latest.Family {
		return nil, f.foreignError()
	}
	if latest.Service == f.name {
		goesOn, err := f.canGoOn(ctx, latest, remembered)
		if err != nil || goesOn {
			return latest, err
		}
	}
	next.Number = latest.Number + 1
	next.Family = latest.Family
	next.dir = eraDir(next)
	return next, f.begin(ctx, next)
}

// putMarkerBack mends the era that a data file last wrote to. A bucket that is emptied takes further pieces without
// a fault, so a service that stops soon after leaves them without their marker.
func (f *Follower) putMarkerBack(ctx context.Context, remembered note) error {
	e := &era{Format: layoutVersion, Service: f.name, Family: remembered.Family, Partitions: f.service.Partitions}
	e.dir = path.Dir(remembered.Line)
	number, _, _ := strings.Cut(e.dir, "-")
	e.Number, _ = strconv.Atoi(number) // Without a number, the folder is not the one compared below.
	if e.dir != eraDir(e) {
		return nil
	}
	if isThere, err := f.hasMarker(ctx, e); isThere || err != nil {
		return err
	}
	files, err := listFiles(ctx, f.place, remembered.Line)
	if err != nil || len(files) == 0 {
		return err
	}
	e.Began = files[0].time.UTC()
	return f.begin(ctx, e)
}

func (f *Follower) hasMarker(ctx context.Context, e *era) (bool, error) {
	marker, err := f.place.get(ctx, e.dir+"/"+markerName)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, marker.Close()
}

func eraDir(e *era) string { return fmt.Sprintf("%06d-%s", e.Number, e.Service) }

func (f *Follower) foreignError() error {
	return fmt.Errorf("%s %w, and nothing is written there; give --backup-to another folder or prefix or, "+
		"if this service has lost its data, start it on a folder from `coppice restore %s`",
		f.place.describe(""), errForeign, f.place.describe(""))
}

// canGoOn reports whether the data file's history is still that of an era. An old copy of the file has the same id,
// but will log other events. A cluster's history is its streams', whatever a node's file had.
func (f *Follower) canGoOn(ctx context.Context, e *era, remembered note) (bool, error) {
	if f.service.Partitions > 0 {
		return true, nil
	}
	lines, err := e.lines(ctx, f.place)
	if err != nil {
		return false, err
	}
	for _, dir := range lines[0] {
		files, err := listFiles(ctx, f.place, dir)
		if err != nil {
			return false, err
		}
		if len(files) > 0 && !remembered.knows(dir, files) {
			return false, nil
		}
	}
	return true, nil
}

// knows reports whether a line has only what the note's data file has sent.
func (n note) knows(dir string, files []file) bool {
	return n.Line == dir && (len(files) == 0 || files[len(files)-1].number <= n.Begun)
}

// begin writes an era's marker. A cluster's nodes may all do so at once, since they come to the same name.
func (f *Follower) begin(ctx context.Context, e *era) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	marker := body{Reader: bytes.NewReader(text), bytes: int64(len(text)), isExact: true}
	err = f.place.put(ctx, e.dir+"/"+markerName, marker)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Of two services that both found the place empty, at least one sees the other now, and withdraws.
	eras, err := listEras(ctx, f.place, []*era{e})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(eras, func(other *era) bool { return other.Family != e.Family }) {
		return errors.Join(f.foreignError(), f.place.remove(ctx, e.dir, []string{markerName}))
	}
	f.log.Info("beginning a new history of backups", "place", f.place.describe(e.dir))
	return nil
}
