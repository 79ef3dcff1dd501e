package backup

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

const (
	defaultEvery      = 10 * time.Second
	defaultWholeEvery = 24 * time.Hour
	defaultKeep       = 7 * 24 * time.Hour
	// leastEvery leaves the writer some time, since each piece costs it a sync.
	leastEvery = 10 * time.Millisecond
)

// Options say where backups go, and when. A duration that is 0 has its default.
type Options struct {
	// Place is a folder or s3://BUCKET/PREFIX. There are no backups if it is empty.
	Place string
	// Every is the time between pieces, and WholeEvery that between whole backups.
	Every, WholeEvery time.Duration
	// Keep is how far back every moment can be restored.
	Keep time.Duration
}

func (o Options) withDefaults() Options {
	o.Every = cmp.Or(o.Every, defaultEvery)
	o.WholeEvery = cmp.Or(o.WholeEvery, max(defaultWholeEvery, o.Every))
	o.Keep = cmp.Or(o.Keep, defaultKeep)
	return o
}

// Check refuses options that can't work for a service on a data folder.
func (o Options) Check(data string) error {
	filled := o.withDefaults()
	switch {
	case o == Options{}:
		return nil
	case o.Place == "":
		return errors.New("--backup-every, --backup-whole-every and --backup-keep need --backup-to; " +
			"give it a folder, or s3://BUCKET/PREFIX")
	case filled.Every < leastEvery:
		return fmt.Errorf("--backup-every is %v; give %v or more", o.Every, leastEvery)
	case filled.WholeEvery < filled.Every:
		return fmt.Errorf("--backup-whole-every is %v; give at least the %v of --backup-every",
			o.WholeEvery, filled.Every)
	case !strings.Contains(o.Place, "://") && isWithin(o.Place, data):
		return fmt.Errorf("--backup-to %s is in the data folder, and would be lost with it; "+
			"name a folder on another disk", o.Place)
	}
	return nil
}

func isWithin(path, dir string) bool {
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	relative, err := filepath.Rel(dir, path)
	return errors.Join(pathErr, dirErr, err) == nil && filepath.IsLocal(relative)
}
