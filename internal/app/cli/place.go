package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/storage/backup"
	"github.com/coppice/coppice/internal/storage/repair"
)

// findPieces replaces a place in r.Files by the pieces that lead to r.Until. Files of backups are left as they are.
// The caller calls release once the pieces are read.
func (a *app) findPieces(ctx context.Context, r *repair.Restoring) (release func(), err error) {
	i := slices.IndexFunc(r.Files, backup.IsPlace)
	if i < 0 {
		return func() {}, nil
	}
	if len(r.Files) > 1 {
		return nil, program.Usagef("%s is a place of backups, and no file; name it alone", r.Files[i])
	}
	plan, err := backup.Find(ctx, r.Files[0], r.Until)
	if err != nil {
		return nil, err
	}
	for _, warning := range plan.Warnings {
		a.warnf("%s", warning)
	}
	if r.Until.IsZero() || plan.Reaches.Before(r.Until) {
		a.remarkf("the last backup that this takes was made at %s", plan.Reaches.UTC().Format(time.RFC3339))
	}
	r.Files = nil
	r.Pieces = plan.Pieces
	r.Note = plan.Note
	return plan.Close, nil
}

// sourceOf names a restore's backups for the audit list: the place, or the first file.
func sourceOf(args []string) string {
	source := strings.ToValidUTF8(args[0], "?")
	if len(args) > 1 {
		return fmt.Sprintf("%s and %d more", source, len(args)-1)
	}
	return source
}
