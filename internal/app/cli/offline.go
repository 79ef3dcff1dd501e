package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/query/inspect"
)

// readOffline reads a design file or folder, and a rules file if one is named.
// A file without --level is the level of its own name. checker may be nil.
func (a *app) readOffline(ctx context.Context, path, rulesFile string, flags readFlags, checker *inspect.Checker) (map[string]*events.Design, *events.Rules, error) {
	options, err := flags.options()
	if err != nil {
		return nil, nil, err
	}
	if name := filepath.Base(input{path: path}.name()); flags.level == "" && !isFolder(path) {
		flags.level = flags.prefix + strings.TrimSuffix(name, filepath.Ext(name))
	}
	files, err := a.levelFiles(path, &flags)
	if err != nil {
		return nil, nil, err
	}
	var rules *events.Rules
	if rulesFile != "" {
		reader := importer.Rules
		if checker != nil {
			reader = func(f importer.File) (*events.Rules, error) { return importer.MendedRules(f, checker.MendRules) }
		}
		if rules, err = read(ctx, a, input{path: rulesFile}, reader); err != nil {
			return nil, nil, err
		}
	}
	designs, err := a.readDesigns(ctx, files, &flags, options, func(level string, design *events.Design) {
		if checker != nil {
			checker.MendDesign(level, design)
		}
	})
	return designs, rules, err
}
