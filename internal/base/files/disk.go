package files

import (
	"io/fs"
	"path/filepath"
)

// Used sums the sizes of the files below a folder. It passes over those that it can't see.
func Used(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
