package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

// planSeparator is in the token of a plan for several worlds, and in no world's own.
const planSeparator = ","

// jointPlan is one preview of several worlds. The rollback has one id in all of them. So a world where it is applied
// again gives its first answer, and one undo reverses it everywhere.
type jointPlan struct {
	id string
	// plans has that of each world in which something is to change, and "" for one that failed before its preview.
	plans map[string]string
}

// token spells the plan for some of its worlds, as ID,WORLD=PLAN,WORLD=PLAN.
func (p jointPlan) token(worlds []string) string {
	parts := []string{p.id}
	for _, world := range worlds {
		parts = append(parts, world+"="+p.plans[world])
	}
	return strings.Join(parts, planSeparator)
}

func parseJointPlan(token string) (jointPlan, error) {
	parts := strings.Split(token, planSeparator)
	p := jointPlan{id: parts[0], plans: map[string]string{}}
	if _, err := ulid.ParseStrict(p.id); err != nil || len(parts) == 1 {
		return p, program.Usagef("--plan is not the token of a preview of several worlds; preview them again")
	}
	for _, part := range parts[1:] {
		world, plan, _ := strings.Cut(part, "=")
		p.plans[world] = plan
	}
	return p, nil
}

// jointRollback is one run of rollback or undo over several worlds.
type jointRollback struct {
	*reversal
	jointPlan
	client    *client.Client
	requestOf func(plan, id string) *events.RollbackRequest
	// unfit has the refusals of the worlds that lack the filter's area, or the rollback to undo.
	unfit []error
}

func (r *reversal) rollBackEach(
	ctx context.Context, worlds *realms, picking []string, requestOf func(plan, id string) *events.RollbackRequest,
) error {
	j := jointRollback{reversal: r, requestOf: requestOf}
	j.jointPlan = jointPlan{id: client.NewID(), plans: map[string]string{}}
	err := r.check()
	if err == nil && r.plan != "" {
		j.jointPlan, err = parseJointPlan(r.plan)
	}
	if err != nil {
		return err
	}
	var names []string
	if j.client, names, err = worlds.open(ctx, r.app); err != nil {
		return err
	}
	for world := range j.plans {
		if !slices.Contains(names, world) {
			return program.Usagef("--plan covers the world %s, which is not among these; name all of its worlds", word(world))
		}
	}

	r.doubts = &doubts{worlds: len(names), of: map[string]bool{}}
	done := r.eachWorld(ctx, names, func(in *app, world string) (bool, error) { return j.rollBackIn(ctx, in, world) })
	if len(j.unfit) == len(names) {
		return j.unfit[0]
	}
	if r.apply && len(done.changed) > 0 && !*r.asJSON {
		r.printf("to reverse this:")
		r.printf("  coppice undo %s --world %s --apply", j.id, strings.Join(done.changed, ","))
	}
	return r.report(done, r.apply, *r.asJSON, j.again(done, picking))
}

// again spells the command that applies the preview, or that goes on in the worlds that have failed.
func (j *jointRollback) again(done outcome, picking []string) string {
	args := slices.Concat(picking, done.remaining(j.apply), j.line.given("reason", "operator"))
	if j.force {
		args = append(args, "--force")
	}
	left := done.changed
	if j.apply {
		left = done.failed
	}
	return j.line.spell(append(args, "--plan", j.token(left), "--apply"))
}

// rollBackIn reports whether the rollback changes a world, or would.
func (j *jointRollback) rollBackIn(ctx context.Context, in *app, world string) (bool, error) {
	one := *j.reversal
	one.app = in
	one.world = &world
	if plan, isListed := j.plans[world]; j.plan == "" || isListed && plan == "" {
		if err := j.preview(ctx, &one); err != nil {
			return false, err
		}
	}
	plan := j.plans[world]
	if plan == "" || !j.apply {
		return plan != "", nil
	}
	applied, err := j.client.Rollback(ctx, world, j.requestOf(plan, j.id))
	if err != nil {
		return false, err
	}
	if applied.Receipt.GetDuplicate() {
		in.remarkf("an earlier try has applied this plan")
	}
	return true, one.printApplied(applied)
}

// preview notes a world's plan, if it has one. A world in which the filter picks nothing gets no lines.
func (j *jointRollback) preview(ctx context.Context, one *reversal) error {
	world := *one.world
	request := j.requestOf("", "")
	one.warnOfWrongBounds(ctx, j.client, world, request.Filter)
	preview, err := j.client.Rollback(ctx, world, request)
	if client.HasCode(err, events.NotFound) {
		if _, err := head(ctx, j.client, world); err != nil {
			return err
		}
		one.remarkf("passed over: %v", withoutCode(err))
		j.unfit = append(j.unfit, err)
		return nil
	}
	if err != nil {
		return err
	}
	if preview.ChangeCount > 0 {
		j.plans[world] = preview.Plan
	}
	switch {
	case preview.Events+preview.ChangeCount+preview.ConflictCount == 0:
		one.printWarnings(preview)
		return nil
	case j.apply && preview.ChangeCount > 0: // The answer to applying it says the same.
		return nil
	default:
		return one.printPreview(preview, nil)
	}
}
