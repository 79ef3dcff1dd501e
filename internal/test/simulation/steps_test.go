package simulation

import (
	"bytes"
	"context"
	"log/slog"
	"slices"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/test/inmemory"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

var (
	shards  = []string{"eu-1", "eu-2", "us-1"}
	players = []string{"ann", "bob"}
)

// run is one simulation. Its world changes when play moves on to a fork or to an imported copy.
type run struct {
	ctx     context.Context
	service *inmemory.Service
	client  *client.Client
	world   string
	plain   *plain
	build   build
	machine *servicetest.Machine
	// prompt is false while the compactor lags.
	prompt bool
	// lagged is past every seq that was written while the compactor lagged.
	lagged uint64
	// ids counts the batches, and worlds the worlds.
	ids, worlds uint64
	// blobs outlast a service, so that the plain fold never depends on what an export brought along.
	blobs map[design.Hash][]byte
	// seen gathers the kinds that were logged or, for requests, accepted.
	seen map[*kinds.Kind]int
	// players are those who play now.
	players []string
	// backups are those that a restore may take.
	backups []backup
	// tally counts the checks of repairs, unless it is nil.
	tally map[string]int
	// watcher has followed the last repair, if there was one.
	watcher *watcher
	// actions has the ids of each world's control and support batches.
	actions map[string][]string
}

// snapshotsOften has a restart nearly always meet a snapshot and a tail.
var snapshotsOften = sequencer.Tuning{MinTail: 7, TailFactor: 1e-9}

func start(ctx context.Context, t *rapid.T, seen map[*kinds.Kind]int) *run {
	r := &run{ctx: ctx, world: "w0", build: firstBuild, prompt: true, blobs: map[design.Hash][]byte{}, seen: seen}
	r.players = players
	r.actions = map[string][]string{}
	r.machine = servicetest.StoppedMachine()
	r.use(inmemory.StartWithClock(t, snapshotsOften, r.readClock))
	t.Cleanup(func() { r.service.Close() })
	r.plain = newPlain(design.NewLibrary(r.blob))

	setRules := new(events.Event)
	parse(t, `{"rules_set": `+rules(`"instances": {"regrow_after": 60}`)+`}`, setRules)
	r.send(t, "designer", setRules)
	r.bind(t, nil)
	return r
}

func (r *run) use(service *inmemory.Service) {
	r.service = service
	r.client = service.Client()
}

func (r *run) blob(hash design.Hash) (data []byte, err error) {
	if r.blobs[hash] == nil {
		r.blobs[hash], err = r.service.Store.Blob(hash)
	}
	return r.blobs[hash], err
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *run) speaker(t *rapid.T) *speaker { return &speaker{t, r.build, r.plain.now()} }

// newID returns an id from the far future, which no trim makes too old.
func (r *run) newID() string {
	r.ids++
	return f("7ZZZZZZZZZ%016d", r.ids)
}

func (r *run) newWorld() string {
	r.worlds++
	return f("w%d", r.worlds)
}

// send writes a batch, and follows the log. A refusal that play can earn is no failure.
func (r *run) send(t *rapid.T, shard string, list ...*events.Event) {
	batch := &events.Batch{Id: r.newID(), Shard: shard, Events: list}
	batch.Atomic = list[0].Verb() == "append" && r.speaker(t).oneIn(5)
	if now := r.plain.now(); now.Seq > 0 {
		batch.Epoch = &now.Epoch
	}
	t.Logf("%s sends to %s: %v", shard, r.world, list)
	receipt, err := r.client.Write(r.ctx, r.world, batch)
	if client.HasCode(err, events.TooOld) {
		return
	}
	if rewind := list[0].GetWorldRewound(); rewind != nil && r.endOfRepair(rewind.ToSeq) != rewind.ToSeq {
		if !client.HasCode(err, events.Invalid) {
			t.Fatalf("a rewind into the middle of a repair got %v", err)
		}
		return
	}
	if batch.Atomic {
		r.checkAtomic(t, batch, receipt, err)
	}
	if client.HasCode(err, events.Conflict) {
		return
	}
	must(t, err)
	if list[0].Verb() != "append" {
		r.actions[r.world] = append(r.actions[r.world], batch.Id)
	}
	for i, event := range list {
		leftOut := slices.ContainsFunc(receipt.Issues, func(issue *events.Issue) bool {
			return !issue.GetApplied() && slices.Contains(issue.Indexes, uint32(i))
		})
		if kind := kinds.Of(event); kind.Request && !leftOut {
			r.seen[kind]++
		}
	}
	r.follow(t)
}

// follow has a prompt compactor decide, and hands the plain fold all that the log has gained.
func (r *run) follow(t *rapid.T) {
	if r.prompt {
		r.service.Settle(r.ctx, r.world)
	}
	for r.plain.w.Seq < r.service.Store.Head(r.world).GetSeq() {
		// As a watcher, so that later facts come from memory. There is news, so it never waits.
		page, err := r.client.Read(r.ctx, r.world, &events.ReadRequest{After: r.plain.w.Seq, Wait: 1})
		must(t, err)
		for _, fact := range page.Events {
			checkSpared(t, r.plain, fact)
			must(t, r.plain.add(fact))
			checkUnlistedLevels(t, r.plain, fact)
			checkNothingLost(t, r.plain, fact)
			r.copyBlobs(t, fact)
			r.seen[kinds.Of(fact)]++
		}
	}
	if !r.prompt {
		r.lagged = r.plain.w.Seq + 1
	}
}

// copyBlobs keeps what a fact names for the plain fold, which goes back to before any trim.
func (r *run) copyBlobs(t *rapid.T, fact *events.Event) {
	needs := history.Needs{Designs: r.plain.designs}
	for _, id := range history.BlobsOf(fact) {
		must(t, needs.Add(id.Hash, id.Kind))
	}
}

// bind gives the world the present build.
func (r *run) bind(t *rapid.T, rename *events.Rename) {
	manifest := &events.Manifest{Levels: map[string]string{}}
	for _, level := range r.build.levels() {
		d := new(events.Design)
		parse(t, r.build.design(level), d)
		hash, err := r.client.StageDesign(r.ctx, r.world, d, nil)
		must(t, err)
		manifest.Levels[level] = hash
		_, err = r.blob(design.ParseHash(hash))
		must(t, err)
	}
	hash, err := r.client.StageManifest(r.ctx, r.world, manifest)
	must(t, err)
	set := &events.DesignSet{Manifest: hash}
	if rename != nil {
		set.Renames = []*events.Rename{rename}
	}
	r.send(t, "designer", kinds.DesignSet.New(set))
}

// sentBy lists the kinds of a verb, but for those that have a step of their own.
func sentBy(verb traits.Verb_Value) []*kinds.Kind {
	return slices.DeleteFunc(slices.Clone(kinds.All), func(kind *kinds.Kind) bool {
		return kind.Verb != verb || kind == kinds.DesignSet.Kind || kind == kinds.WorldForked.Kind
	})
}

// themes are kinds in an order that brings the rarer facts about.
var themes = [][]*kinds.Kind{
	{kinds.InstanceAdded.Kind, kinds.InstanceChanged.Kind, kinds.InstanceRemoved.Kind, kinds.ClockAdvanced.Kind},
	{kinds.ActorSpawned.Kind, kinds.ActorChanged.Kind, kinds.AreaPlaced.Kind, kinds.TriggerPlaced.Kind, kinds.ActorDestroyed.Kind},
	{kinds.LevelEntered.Kind, kinds.InstanceChanged.Kind, kinds.InstanceRemoved.Kind, kinds.LevelLeft.Kind, kinds.LevelEntered.Kind},
	{kinds.ActorSpawned.Kind, kinds.AreaPlaced.Kind, kinds.ActorRenewed.Kind, kinds.AreaRenewed.Kind},
	{kinds.SaveBlocked.Kind, kinds.AutosaveRequested.Kind, kinds.AutosaveEnabled.Kind, kinds.SaveUnblocked.Kind},
	{kinds.SaveBlocked.Kind, kinds.TriggerUsed.Kind, kinds.TriggerUsed.Kind, kinds.CheckpointRequested.Kind},
	{kinds.ClockAdvanced.Kind, kinds.InstanceRemoved.Kind, kinds.InstanceAdded.Kind, kinds.ShardStarted.Kind},
	{kinds.SlotSaved.Kind, kinds.TriggerEntered.Kind, kinds.TriggerLeft.Kind, kinds.TriggerUsed.Kind},
	{kinds.TargetsAdded.Kind, kinds.ComponentAdded.Kind, kinds.InstanceAdded.Kind, kinds.TargetRemoved.Kind, kinds.ComponentRemoved.Kind},
	{kinds.LevelEntered.Kind, kinds.SoundChanged.Kind, kinds.SequenceChanged.Kind, kinds.LevelLeft.Kind},
}

// play has a shard send a batch in one level: an event of each of some kinds, or of most of them.
func (r *run) play(t *rapid.T, list []*kinds.Kind) {
	s := r.speaker(t)
	shard, level := pick(s, shards...), s.level()
	var batch []*events.Event
	for _, kind := range list {
		if s.oneIn(4) {
			continue
		}
		event := s.event(kind, level)
		event.Player = pick(s, r.players...)
		if s.oneIn(8) {
			event.PlayTime = new(s.reading())
			event.AllowClockJump = s.oneIn(4)
		}
		if handlers.MovesPlayhead(event) && s.oneIn(3) { // The shard's clock lags.
			event.PlayTime = new(max(s.now.Clocks.Play-5, 0))
		}
		aimRenewal(event, batch)
		batch = append(batch, event)
	}
	if len(batch) > 0 {
		r.send(t, shard, batch...)
	}
}

func (r *run) playAnything(t *rapid.T) {
	// Rapid favours the first of a list. Turning the list by the seq gives every kind its share.
	all := sentBy(traits.Verb_append)
	turn := int(r.plain.w.Seq) % len(all)
	all = slices.Concat(all[turn:], all[:turn])
	r.play(t, rapid.SliceOfN(rapid.SampledFrom(all), 1, 10).Draw(t, ""))
}

func (r *run) sendOne(t *rapid.T, verb traits.Verb_Value) {
	s := r.speaker(t)
	r.send(t, "desk", s.event(pick(s, sentBy(verb)...), s.level()))
}

func (r *run) update(t *rapid.T) {
	s := r.speaker(t)
	rename := updates[rapid.IntRange(0, len(updates)-1).Draw(t, "")](&r.build)
	if s.oneIn(6) { // The studio forgot to declare it.
		rename = nil
	}
	r.bind(t, rename)
}

func (r *run) rollBack(t *rapid.T) {
	s := r.speaker(t)
	request := &events.RollbackRequest{Force: s.oneIn(3), Undo: "last"}
	if !s.oneIn(4) {
		request.Undo = ""
		request.Filter = &events.Filter{Only: &events.Selection{Players: []string{pick(s, players...)}}}
		if !s.oneIn(2) {
			request.Filter.Since = r.plain.facts[r.keptSeq(t)].Time
		}
		if s.oneIn(2) {
			request.Filter.Only.Types = []string{pick(s, "actor_destroyed", "instance_removed")}
		}
	}
	t.Logf("rollback in %s: %v", r.world, request)
	var preview events.Rollback
	err := r.client.Call(r.ctx, r.world, "rollback", request, &preview)
	if request.Undo != "" && client.HasCode(err, events.NotFound) {
		return
	}
	must(t, err)
	if preview.ChangeCount == 0 {
		return
	}
	request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, r.newID(), "desk", "ticket"
	must(t, r.client.Call(r.ctx, r.world, "rollback", request, new(events.Rollback)))
	r.follow(t)
	if s.oneIn(2) { // What a rollback brings back must stand without the history that it came from.
		r.trimThrough(t, preview.Through)
		r.export(t)
	}
}

// keptSeq draws a seq that no trim has taken, and mostly a late one.
func (r *run) keptSeq(t *rapid.T) uint64 {
	first, last := max(r.service.Store.Head(r.world).Base, 1), r.plain.w.Seq
	return last - rapid.Uint64Range(0, last-first).Draw(t, "")
}

func (r *run) trim(t *rapid.T) { r.trimThrough(t, r.keptSeq(t)) }

func (r *run) trimThrough(t *rapid.T, seq uint64) {
	t.Logf("trim %s through the batch of seq %d", r.world, seq)
	request := &events.TrimRequest{Before: r.plain.facts[seq].Time, Apply: true}
	must(t, r.client.Call(r.ctx, r.world, "trim", request, new(events.Trim)))
	_, err := r.service.Store.Reclaim(r.ctx)
	must(t, err)
	// Without a grace, a design that the sweep overlooks is missed at once.
	sweep := history.Sweep{WithoutGrace: true, Commit: r.service.Sequencer.Mark}
	_, err = history.New(r.service.Store, slog.New(slog.DiscardHandler)).Sweep(r.ctx, sweep)
	must(t, err)
	fromMemory := r.sampleReads(t)
	r.service.Restart()
	checkSameReads(t, fromMemory, r.sampleReads(t))
	r.checkSlots(t)
}

func (r *run) restart(t *rapid.T) {
	t.Log("restart")
	r.service.Restart()
}

// fork goes on in a fork of some moment.
func (r *run) fork(t *rapid.T) {
	seq := r.plain.w.Seq
	if r.speaker(t).oneIn(2) {
		seq = r.endOfRepair(r.keptSeq(t))
	}
	from, source := r.world, r.plain
	r.world, r.plain = r.newWorld(), newPlain(source.designs)
	r.lagged = 0
	fork := &events.WorldForked{World: from, AtSeq: seq, WithShards: rapid.Bool().Draw(t, "")}
	r.send(t, "desk", kinds.WorldForked.New(fork))
	checkFork(t, source, source.states[seq], r.plain.states[1])
}

// export goes on in a copy, on a service that has nothing else.
func (r *run) export(t *rapid.T) {
	t.Logf("export %s, and import it", r.world)
	var file bytes.Buffer
	_, err := r.client.Backup(r.ctx, r.world, new(events.BackupRequest), &file)
	must(t, err)
	r.service.Close()
	r.use(inmemory.StartWithClock(t, snapshotsOften, r.readClock))
	r.world = r.newWorld()
	_, err = r.client.Import(r.ctx, r.world, &file)
	must(t, err)
	r.service.RingAlarms() // A running service does so all the time, which starts its clock at its first world.
	r.checkSlots(t)
}

// rarely is for a step that leaves behind the slots and the history that other steps need.
func rarely(step func(*rapid.T)) func(*rapid.T) {
	return func(t *rapid.T) {
		if rapid.IntRange(1, 4).Draw(t, "") == 4 {
			step(t)
		}
	}
}

// steps are drawn alike, so the common ones have several names.
func (r *run) steps() map[string]func(*rapid.T) {
	steps := map[string]func(*rapid.T){
		"":               r.checkPresent,
		"control":        func(t *rapid.T) { r.sendOne(t, traits.Verb_control) },
		"support":        func(t *rapid.T) { r.sendOne(t, traits.Verb_support) },
		"update":         r.update,
		"regrid":         r.regrid,
		"rollback":       r.rollBack,
		"rollback again": r.rollBackAndUndo,
		"revert":         r.revert,
		"copy":           r.copyFromFork,
		"pinned list":    rarely(r.repairPinnedList),
		"trim":           r.trim,
		"restart":        r.restart,
		"fork":           rarely(r.fork),
		"export":         r.export,
		"lease":          r.expireLease,
		"stream":         r.checkShardsRead,
		"snapshot":       r.checkSnapshot,
		"replay":         r.checkReplay,
		"wait":           r.wait,
		"real time":      rarely(r.useRealTime),
		"past":           r.checkPast,
		"compactor":      func(t *rapid.T) { r.prompt = !r.speaker(t).oneIn(3); r.follow(t) },
	}
	steps["mend"] = r.mendValues
	steps["mend a slot"] = r.mendSlot
	steps["mend a slot again"] = r.mendSlot
	steps["story"] = r.checkStories
	steps["travel"] = r.travel
	steps["travel again"] = r.travel
	for i, theme := range themes {
		steps[f("play theme %d", i)] = func(t *rapid.T) { r.play(t, theme) }
		steps[f("play anything %d", i)] = r.playAnything
	}
	return steps
}

// aimRenewal has a renewal name what its batch has just made. By chance, it would hardly ever find a thing.
func aimRenewal(event *events.Event, earlier []*events.Event) {
	for _, made := range earlier {
		if renewal, area := event.GetAreaRenewed(), made.GetAreaPlaced(); renewal != nil && area != nil {
			renewal.Name = area.Name
		}
		if renewal, actor := event.GetActorRenewed(), made.GetActorSpawned(); renewal != nil && actor != nil {
			renewal.Actor = actor.Actor
		}
	}
}
