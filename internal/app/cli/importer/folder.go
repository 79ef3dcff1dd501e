package importer

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// LevelFile is the file that holds a level's design.
type LevelFile struct {
	Level string
	Path  string
	Size  int64
}

// ListFolder finds the designs in and below a folder. A level is called by its
// file's path there, without the extension. It also returns the paths that it
// passed over: hidden ones, other formats, and links to folders.
func ListFolder(folder string) (levels []LevelFile, passedOver []string, err error) {
	files := map[string]string{}
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(folder, filepath.FromSlash(name))
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch format := formatOf(name); {
		case err != nil:
			return fmt.Errorf("in %s: %w", folder, err)
		case entry.IsDir() && hidden:
			passedOver = append(passedOver, full)
			return fs.SkipDir
		case entry.IsDir():
			return nil
		case hidden || format != jsonFormat && format != tableFormat:
			passedOver = append(passedOver, full)
			return nil
		}
		info, err := os.Stat(full)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			passedOver = append(passedOver, full)
			return nil
		}
		// macOS may store "é" as two characters, where an engine's level name has one.
		level := norm.NFC.String(strings.TrimSuffix(name, path.Ext(name)))
		if other, twice := files[level]; twice {
			return fmt.Errorf("%s and %s both give level %q its design; remove one", other, full, level)
		}
		files[level], levels = full, append(levels, LevelFile{level, full, info.Size()})
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return levels, passedOver, nil
}

// PathInFolder is the path, without an extension, at which [ListFolder] would
// find a level. It is false if there is none.
func PathInFolder(level string) (string, bool) {
	local, err := filepath.Localize(level)
	return local, err == nil && !strings.Contains("/"+level, "/.") && norm.NFC.IsNormalString(level)
}
