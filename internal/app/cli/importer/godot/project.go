package godot

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/base/source"
)

const resourcePrefix = "res://"

// project finds the files that a scene refers to, and parses each once.
type project struct {
	builder *scene.Builder
	folder  scene.Folder
	// whole is true if folder has a project.godot. Otherwise it is only the scene's own.
	whole bool
	main  *file
	files map[string]*file
	// found has the name in folder for each path that was looked for; it is empty if there is none.
	found map[string]string
	// claimed is found the other way round.
	claimed map[string]string
}

// findProject climbs from a scene's folder to the one that res:// stands for. It returns the scene's name in there.
func findProject(b *scene.Builder, base string) (*project, string) {
	p := &project{
		builder: b,
		folder:  b.Folder,
		files:   map[string]*file{},
		found:   map[string]string{},
		claimed: map[string]string{},
	}
	folder, err := filepath.Abs(string(b.Folder))
	if err != nil || b.Folder == "" {
		return p, base
	}
	for name := base; ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "project.godot")); err == nil {
			p.folder = scene.Folder(folder)
			p.whole = true
			return p, name
		}
		if folder == filepath.Dir(folder) {
			return p, base
		}
		name = path.Join(filepath.Base(folder), name)
	}
}

// find returns the name of a resource's file, or nothing. Outside a project, the scene's folder
// may be any of the folders in the path, so it tries ever shorter ends of that.
func (p *project) find(from *file, resource string) (string, error) {
	name, absolute := strings.CutPrefix(resource, resourcePrefix)
	if !absolute {
		name = path.Join(path.Dir(from.name), resource)
	}
	name = path.Clean(name)
	if found, known := p.found[name]; known {
		return found, nil
	}
	p.found[name] = ""
	for end := name; end != ""; _, end, _ = strings.Cut(end, "/") {
		_, err := p.folder.Size(end)
		// A level may well have the name of a scene that it instances from another folder.
		if err == nil && (end == name || end != p.main.name) {
			p.found[name] = end
			break
		}
		if p.whole || !absolute {
			break
		}
	}
	found := p.found[name]
	if other := p.claimed[found]; found != "" && other != "" {
		return "", fmt.Errorf("%q could be both %q and %q; read the scene from within its project", found, other, name)
	}
	p.claimed[found] = name
	return found, nil
}

// open returns nil if the file isn't there. at is where from refers to it.
func (p *project) open(from *file, at source.Position, resource, kind string) (*file, error) {
	name, err := p.find(from, resource)
	if err != nil {
		return nil, p.locate(from, at.Errorf("%v", err))
	}
	if name == "" || p.files[name] != nil {
		return p.files[name], nil
	}
	content, err := p.folder.Read(name)
	if err != nil {
		return nil, p.locate(from, at.Errorf("%q %v", resource, err))
	}
	p.builder.CountBytes(len(content))
	f, err := parseFile(name, content, kind)
	if err != nil {
		return nil, p.locate(f, err)
	}
	if f.guessed {
		p.builder.Notef("%s: %s", name, source.GuessNote)
	}
	p.files[name] = f
	return f, nil
}

// locate names the file that a fault is in, unless that is the scene itself.
func (p *project) locate(f *file, err error) error {
	if fault, ok := errors.AsType[*source.Error](err); ok && fault.File == "" && f != p.main {
		fault.File = filepath.Join(string(p.folder), filepath.FromSlash(f.name))
	}
	return err
}

// resourcePath returns the path of an external resource, which will be a name in the design.
func resourcePath(resource *section) (string, error) {
	name := resource.attributes["path"].text()
	return name, scene.CheckName(scene.Node{Label: "the resource", At: resource.at}, "its path", name)
}

func hasExtension(name, extension string) bool { return strings.EqualFold(path.Ext(name), extension) }
