package importer

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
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
// passed over: hidden ones, other formats, links to folders, and a scene whose level
// also has a table or JSON. Buffers and resources are no levels, but belong to the scenes.
func ListFolder(folder string) (levels []LevelFile, passedOver []string, err error) {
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
		case hidden || !format.isDesign():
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
		levels = append(levels, LevelFile{level, full, info.Size()})
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	levels, exported, err := oneForEachLevel(levels)
	return levels, append(withoutCompanions(passedOver, levels), exported...), err
}

// oneForEachLevel lets a table or JSON stand for a scene of its name, since it was probably made from that.
func oneForEachLevel(files []LevelFile) (levels []LevelFile, exported []string, err error) {
	hasTable := map[string]bool{}
	for _, file := range files {
		hasTable[file.Level] = hasTable[file.Level] || !formatOf(file.Path).isScene()
	}
	paths := map[string]string{}
	for _, file := range files {
		if hasTable[file.Level] && formatOf(file.Path).isScene() {
			exported = append(exported, file.Path)
			continue
		}
		if other, twice := paths[file.Level]; twice {
			return nil, nil, fmt.Errorf("%s and %s both give level %q its design; remove one",
				other, file.Path, file.Level)
		}
		paths[file.Level] = file.Path
		levels = append(levels, file)
	}
	return levels, exported, nil
}

// companions are the extensions of the files that scenes refer to.
var companions = map[string]format{".bin": gltfFormat, ".tres": godotFormat}

func withoutCompanions(paths []string, levels []LevelFile) []string {
	present := map[format]bool{}
	for _, level := range levels {
		present[formatOf(level.Path)] = true
	}
	return slices.DeleteFunc(paths, func(name string) bool { return present[companions[extensionOf(name)]] })
}

// WhyPassedOver says what there is to know of a path that [ListFolder] passed over, if anything.
func WhyPassedOver(name string) string {
	info, err := os.Stat(name)
	switch {
	case err != nil || !info.Mode().IsRegular() || strings.HasPrefix(filepath.Base(name), "."):
		return ""
	case formatOf(name).isScene():
		return "a scene whose level also has a table or JSON file, which counts instead; remove that to read the scene"
	}
	return Foreign(name)
}

// PathInFolder is the path, without an extension, at which [ListFolder] would
// find a level. It is false if there is none.
func PathInFolder(level string) (string, bool) {
	local, err := filepath.Localize(level)
	return local, err == nil && !strings.Contains("/"+level, "/.") && norm.NFC.IsNormalString(level)
}
