package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/inspect"
)

// previewed is what an update would do to one world. Seq is 0 for a world that it would make.
type previewed struct {
	World string `json:"world"`
	Seq   uint64 `json:"seq,string"`
	*inspect.Update
}

// dryRun reports what binding an update, or else a staged manifest, would do. It only reads.
func (a *app) dryRun(ctx context.Context, binding *bindFlags, u *update, manifest string, asJSON bool) error {
	c, err := a.connectForLong(ctx, binding.address())
	if err != nil {
		return err
	}
	names, err := binding.list(ctx, c)
	if err != nil {
		return err
	}
	draft := inspect.NewDraft(func(hash design.Hash) ([]byte, error) {
		return designSource{c, binding.address()}.bytes(ctx, hash.String())
	})
	set := binding.event(manifest).GetDesignSet()
	switch {
	case u == nil:
	case u.level == "":
		set.Manifest, err = draft.Add(u.designs, u.renames)
	default:
		set.Renames = u.renames
		set.Manifest, err = draft.Add(u.designs, nil)
	}
	if err != nil {
		return err
	}
	var worlds []previewed
	service := mirror.New(ctx, c)
	for _, name := range names {
		w, err := service.StateAt(ctx, name, 0)
		if client.HasCode(err, events.NotFound) {
			w, err = world.New(), nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		result, err := inspect.PreviewUpdate(w, draft, set)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		worlds = append(worlds, previewed{name, w.Seq, result})
	}
	if asJSON {
		return a.printSummary(struct {
			Worlds []previewed `json:"worlds"`
		}{worlds})
	}
	for _, p := range worlds {
		a.printPreview(p)
	}
	a.remarkf("this was a dry run: nothing was stored")
	return nil
}

func (a *app) printPreview(p previewed) {
	if p.Seq == 0 {
		a.printf("%s doesn't exist yet, and would be made", p.World)
		return
	}
	a.printf("%s at seq %d: %s", p.World, p.Seq, describeFates(p.Total))
	level := ""
	for _, c := range p.Components {
		if c.Level != level {
			level = c.Level
			a.printf("level %s", word(level))
		}
		line := describeFates(c.Fates)
		if c.Example != nil {
			line += ", such as at " + describePlace(c.Example)
		}
		if c.AlreadyAstray > 0 {
			line += fmt.Sprintf(" (%d of them already)", c.AlreadyAstray)
		}
		a.printf("  %s/%s (%s): %s", word(c.Actor), word(c.Component), word(c.Mesh), line)
	}
	for _, actor := range p.Actors {
		a.printf("the record of actor %s in level %s is orphaned", word(actor.Actor), word(actor.Level))
	}
	for _, loss := range p.Engine {
		a.printf("engine state in level %s: %s (%d): %s", word(loss.Level), loss.Code, loss.Count, loss.Message)
	}
	if p.IfRenamed == nil {
		return
	}
	a.printf("the places suggest %s, which would leave: %s", count(len(p.Renames), "rename"), describeFates(*p.IfRenamed))
	a.printf("put these lines at the top of a file for design push --renames:")
	for _, rename := range p.Renames {
		a.printf("%s", renameLine(rename.Value))
	}
}

func describeFates(f inspect.Fates) string {
	return tallyOf("no records of instances", []amount{
		{f.Matched, "still matched"}, {f.MatchedAnew, "matched anew"}, {f.Superseded, "superseded"}, {f.Dormant, "dormant"},
		{f.OtherMesh, "kept for another mesh"}, {f.Dropped, "dropped at the next save"}, {f.Orphaned, "orphaned"},
	})
}

// renameLine is an item of a YAML list. Its names are quoted, since a bare one might be read as a number.
func renameLine(r *events.Rename) string {
	parts := []string{"of: " + r.Of.String()}
	for _, field := range [][2]string{{"from", r.From}, {"to", r.To}, {"level", r.Level}, {"actor", r.Actor}, {"to_level", r.ToLevel}} {
		if field[1] != "" {
			quoted, _ := json.Marshal(field[1]) // A string always encodes.
			parts = append(parts, field[0]+": "+string(quoted))
		}
	}
	return "- {" + strings.Join(parts, ", ") + "}"
}
