package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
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
	NearNames []nearName `json:"near_names,omitempty"`
}

// dryRun reports what binding an update, or else a staged manifest, would do. It only reads.
func (a *app) dryRun(ctx context.Context, binding *bindFlags, u *update, manifest string, asJSON bool) error {
	worlds, err := a.preview(ctx, binding, u, manifest)
	if err != nil {
		return err
	}
	if asJSON {
		err = a.printSummary(struct {
			Worlds []previewed `json:"worlds"`
		}{worlds})
		return errors.Join(err, binding.maxLoss.check(worlds))
	}
	for _, p := range worlds {
		a.printPreview(p)
	}
	a.remarkf("this was a dry run: nothing was stored")
	return binding.maxLoss.check(worlds)
}

// warnBeforeBinding gives a dry run's warnings ahead of the real thing. Only --max-loss makes that depend on them.
func (a *app) warnBeforeBinding(ctx context.Context, binding *bindFlags, u *update, manifest string) error {
	if binding.noPreview {
		return nil
	}
	worlds, err := a.preview(ctx, binding, u, manifest)
	isOutage := client.Retryable(err) || ctx.Err() != nil
	if err != nil && (binding.maxLoss.isSet || isOutage) {
		return fmt.Errorf("%w; no world has changed", err)
	}
	if client.HasCode(err, events.Forbidden) {
		a.warnf("cannot tell what the update does to players' work: %v", err)
	}
	// Any other failure is one of the update itself, which the service is about to name.
	for _, p := range worlds {
		for _, line := range warningsOf(p) {
			a.warnf("%s: %s", p.World, line)
		}
	}
	if err := binding.maxLoss.check(worlds); err != nil {
		return fmt.Errorf("%w; no world has changed", err)
	}
	return nil
}

func (a *app) preview(ctx context.Context, binding *bindFlags, u *update, manifest string) ([]previewed, error) {
	c, err := a.connectForLong(ctx, binding.address())
	if err != nil {
		return nil, err
	}
	names, err := binding.list(ctx, c)
	if err != nil {
		return nil, err
	}
	draft := inspect.NewDraft(func(hash design.Hash) ([]byte, error) {
		return designSource{c, binding.address()}.bytes(ctx, hash.String())
	})
	set, err := draftOf(draft, u, binding.event(manifest).GetDesignSet())
	if err != nil {
		return nil, err
	}
	var worlds []previewed
	service := mirror.New(ctx, c)
	for _, name := range names {
		w, err := service.StateAt(ctx, name, 0)
		if client.HasCode(err, events.NotFound) {
			w, err = world.New(), nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		result, err := inspect.PreviewUpdate(w, draft, set, inspect.Scope{
			WholeBuild: u == nil || u.level == "",
			Slots:      int(binding.slots),
			Past:       service.Of(ctx, name).StateAt,
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		listed, err := draft.Designs().Manifest(design.ParseHash(set.Manifest))
		if err != nil {
			return nil, err
		}
		near, err := nearNames(result, w.Manifest, listed, slices.Concat(set.Renames, listed.Renames()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		worlds = append(worlds, previewed{name, w.Seq, result, near})
	}
	return worlds, nil
}

// draftOf completes a design_set with an update that is only in memory. u is nil for a manifest that is staged.
func draftOf(draft *inspect.Draft, u *update, set *events.DesignSet) (_ *events.DesignSet, err error) {
	switch {
	case u == nil:
	case u.level == "":
		set.Manifest, err = draft.Add(u.designs, u.renames)
	default:
		set.Renames = u.renames
		set.Manifest, err = draft.Add(u.designs, nil)
	}
	return set, err
}

// lossLimit is the value of --max-loss: a number of records, or a share of them.
type lossLimit struct {
	most           float64
	isShare, isSet bool
}

func (l *lossLimit) Type() string { return "string" }

func (l *lossLimit) String() string {
	if !l.isSet {
		return ""
	}
	text := strconv.FormatFloat(l.most, 'f', -1, 64)
	if l.isShare {
		return text + "%"
	}
	return text
}

func (l *lossLimit) Set(text string) error {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	most, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(most >= 0) || isShare && most > 100 {
		return errors.New("give a number of records, such as 0, or a share of them, such as 0.5%")
	}
	*l = lossLimit{most: most, isShare: isShare, isSet: true}
	return nil
}

func (l *lossLimit) isPassedBy(lost, records int) bool {
	if l.isShare {
		return float64(100*lost) > l.most*float64(records)
	}
	return l.isSet && float64(lost) > l.most
}

// check holds each world, and each of its slots, to the limit.
func (l *lossLimit) check(worlds []previewed) error {
	const format = "%s would lose %d of %s, which is more than --max-loss %s"
	for _, p := range worlds {
		if l.isPassedBy(p.Lost, p.Records) {
			return fmt.Errorf(format, p.World, p.Lost, count(p.Records, "record"), l)
		}
		for _, slot := range p.Slots {
			if l.isPassedBy(slot.Lost, slot.Records) {
				return fmt.Errorf(format, "slot "+word(slot.Slot)+" of "+p.World, slot.Lost, count(slot.Records, "record"), l)
			}
		}
	}
	return nil
}
