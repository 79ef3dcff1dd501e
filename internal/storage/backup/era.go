package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	markerName = "service.json"
	// layoutVersion is the format of a place's names and markers.
	layoutVersion = 1
	// maxMarkerBytes is far more than a marker has.
	maxMarkerBytes = 64 << 10
)

var (
	eraName  = regexp.MustCompile(`^\d{6}-[0-9a-f]{16}$`)
	lineName = regexp.MustCompile(`^p(\d{3})-`)
)

// era is one history of a service. The exported fields are its marker.
type era struct {
	// dir is empty if the place's root is the era.
	dir string

	Format  int    `json:"format"`
	Number  int    `json:"number"`
	Service string `json:"service"`
	// Family is the service that began the place's first era.
	Family string `json:"family"`
	// Partitions is 0 for a service that runs alone.
	Partitions int       `json:"partitions"`
	Began      time.Time `json:"began"`
}

// listEras returns a place's eras, the latest last. It reads no marker that is among the known ones.
func listEras(ctx context.Context, p place, known []*era) ([]*era, error) {
	found, err := p.list(ctx, "")
	if err != nil {
		return nil, err
	}
	var eras []*era
	for _, entry := range found {
		dir := entry.name
		if dir == markerName {
			dir = ""
		} else if !eraName.MatchString(dir) {
			continue
		}
		if i := slices.IndexFunc(known, func(e *era) bool { return e.dir == dir }); i >= 0 {
			eras = append(eras, known[i])
			continue
		}
		e, err := readEra(ctx, p, dir)
		if err != nil {
			return nil, err
		}
		if e != nil {
			eras = append(eras, e)
		}
	}
	slices.SortFunc(eras, func(a, b *era) int { return strings.Compare(a.dir, b.dir) })
	return eras, nil
}

// readEra returns nil for a folder that has neither a marker nor backups, as when it is being made or pruned.
func readEra(ctx context.Context, p place, dir string) (*era, error) {
	name := path.Join(dir, markerName)
	e := &era{dir: dir}
	file, err := p.get(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, e.checkEmpty(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	text, err := io.ReadAll(io.LimitReader(file, maxMarkerBytes))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.describe(name), err)
	}
	err = json.Unmarshal(text, e)
	switch {
	case e.Format > layoutVersion:
		return nil, fmt.Errorf("%s has format %d, and this version of Coppice reads up to %d; upgrade Coppice",
			p.describe(name), e.Format, layoutVersion)
	case err != nil || e.Family == "" || e.Partitions < 0:
		return nil, fmt.Errorf("%s is damaged; put it back, or move its folder away", p.describe(name))
	}
	return e, nil
}

// checkEmpty keeps a lost marker from hiding backups.
func (e *era) checkEmpty(ctx context.Context, p place) error {
	dirs, err := e.lines(ctx, p)
	if err != nil {
		return err
	}
	for _, dir := range slices.Concat(dirs...) {
		files, err := listFiles(ctx, p, dir)
		if err != nil {
			return err
		}
		if len(files) > 0 {
			return fmt.Errorf("%s has backups but no %s; put that back, or move the folder away",
				p.describe(e.dir), markerName)
		}
	}
	return nil
}

// lines returns the folders of the era's lines, for each partition.
func (e *era) lines(ctx context.Context, p place) ([][]string, error) {
	found, err := p.list(ctx, e.dir)
	dirs := make([][]string, max(e.Partitions, 1))
	for _, entry := range found {
		match := lineName.FindStringSubmatch(entry.name)
		if match == nil {
			continue
		}
		partition, _ := strconv.Atoi(match[1]) // It is three digits.
		if partition < len(dirs) {
			dirs[partition] = append(dirs[partition], path.Join(e.dir, entry.name))
		}
	}
	return dirs, err
}
