package replay

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Why a fact can't be carried over.
const (
	aRollback    = "a rollback, with what it put back"
	aRewind      = "a rewind"
	aRestore     = "a restore from a backup, which took every pawn out of its trigger"
	anEarlyLoad  = "a load of a slot that was saved before the stretch"
	anEarlyMend  = "a mend of a slot that was saved before the stretch"
	anEarlyCause = "a result of the event before the stretch, such as a trigger's firing"
	aRevival     = "a removed instance that a component_synced brought back"
	anUnknown    = "an event that this version doesn't know"
)

// translator turns logged facts, in their order, back into what a shard sent.
type translator struct {
	designs *design.Library
	// manifest is the source's, as of the fact.
	manifest *design.Manifest
	// from is the seq before the stretch.
	from uint64
	// realTime is the source's latest reading of that clock, or nil.
	realTime *float64
	// The fact before, and what its batch has shown so far.
	batch               string
	previous            *events.Event
	rollback, unblocked bool
	// rearming holds the triggers of the checkpoint that was just dropped, which the target rearms by itself.
	rearming []*events.TriggerName
	// waiting holds the kinds of save that the target makes by itself once no block stands.
	waiting map[events.SlotKind_Value]bool
}

// newTranslator is for the facts that come after a state of the source.
func newTranslator(designs *design.Library, source *world.World) translator {
	t := translator{
		designs: designs, manifest: source.Manifest, from: source.Seq, waiting: map[events.SlotKind_Value]bool{},
		realTime: source.Clocks.RealTime(),
	}
	for _, save := range source.Waiting() {
		t.waiting[save.Kind] = true
	}
	return t
}

// translate returns the event that brings a fact about. Without one, lost says
// why, unless the target derives the fact by itself.
func (t *translator) translate(fact *events.Event) (event *events.Event, lost string, err error) {
	if fact.BatchId != t.batch {
		t.beginBatch(fact.BatchId)
	}
	defer func() { t.previous = fact }()

	t.realTime = cmp.Or(fact.RealTime, t.realTime)

	kind := kinds.Of(fact)
	switch {
	case t.rollback:
		return nil, "", nil
	case kind == kinds.Unknown:
		return nil, anUnknown, nil
	case kind.Verb == traits.Verb_rollback:
		t.rollback = true
		return nil, aRollback, nil
	}
	event = proto.CloneOf(fact)
	if special := specialCases[kind]; special != nil {
		event, lost, err = special(t, event)
	}
	if event == nil || kinds.Of(event).Derived {
		return nil, lost, err
	}
	// A late report may be logged as of a later time than its own, with the position of then.
	handlers.Retime(event, func(asOf float64) float64 {
		if event.PlayTime != nil {
			event.PlayTime = new(max(*event.PlayTime, asOf))
		}
		return asOf
	})
	kinds.StripLogged(event)
	dropResults(event)
	// The source took these readings, perhaps for the real time that had passed, which a replay doesn't wait for.
	event.AllowClockJump = event.PlayTime != nil || event.GetClockAdvanced() != nil || event.GetRegrowthChecked() != nil
	if t.realTime != nil { // The target's own clock would give every event about the same time (X3).
		event.RealTime = t.realTime
		event.AllowClockJump = true
	}
	return event, "", err
}

func (t *translator) beginBatch(id string) {
	t.batch = id
	t.previous = nil
	t.rollback = false
	t.unblocked = false
	t.rearming = nil
}

// specialCase takes a copy of a fact, and returns what [translator.translate] does.
type specialCase func(t *translator, fact *events.Event) (event *events.Event, lost string, err error)

// specialCases are the kinds whose traits don't say all. Any other fact is left
// out if it is derived, and otherwise sent again without its logged fields.
var specialCases = map[*kinds.Kind]specialCase{
	kinds.WorldRewound.Kind:    (*translator).rewound,
	kinds.WorldRestored.Kind:   (*translator).restored,
	kinds.SlotLoaded.Kind:      (*translator).loaded,
	kinds.SlotMended.Kind:      (*translator).slotMended,
	kinds.ActorChanged.Kind:    (*translator).valuesChanged,
	kinds.PlayerChanged.Kind:   (*translator).valuesChanged,
	kinds.SlotSaved.Kind:       (*translator).saved,
	kinds.SaveDelayed.Kind:     (*translator).delayed,
	kinds.SaveDropped.Kind:     (*translator).dropped,
	kinds.SaveUnblocked.Kind:   (*translator).lifted,
	kinds.TriggerRearmed.Kind:  (*translator).rearmed,
	kinds.InstanceChanged.Kind: (*translator).changed,
	kinds.SoundChanged.Kind:    (*translator).sounded,
	kinds.ActorMoved.Kind:      (*translator).moved,
	kinds.RecordsDropped.Kind:  (*translator).recordsDropped,
	kinds.InstanceRemoved.Kind: (*translator).removed,
	kinds.DesignSet.Kind:       (*translator).updated,
	kinds.ShardStarted.Kind:    (*translator).started,
}

// started takes no lease, which nobody would renew. The source's evictions are replayed instead.
func (*translator) started(fact *events.Event) (*events.Event, string, error) {
	fact.GetShardStarted().Lease = 0
	return fact, "", nil
}

// rewound has no translation, since the target's seqs are not the source's.
func (*translator) rewound(*events.Event) (*events.Event, string, error) { return nil, aRewind, nil }

// restored has no translation, since no batch may hold one.
func (*translator) restored(*events.Event) (*events.Event, string, error) { return nil, aRestore, nil }

func (t *translator) loaded(fact *events.Event) (*events.Event, string, error) {
	if fact.GetSlotLoaded().SavedSeq <= t.from {
		return nil, anEarlyLoad, nil
	}
	return fact, "", nil
}

func (t *translator) slotMended(fact *events.Event) (*events.Event, string, error) {
	if fact.GetSlotMended().SavedSeq <= t.from {
		return nil, anEarlyMend, nil
	}
	return fact, "", nil
}

// valuesChanged leaves out the change that the target makes of the values_mended before it.
func (t *translator) valuesChanged(fact *events.Event) (*events.Event, string, error) {
	if t.previous.GetValuesMended() != nil {
		return nil, "", nil
	}
	return fact, "", nil
}

// saved tells a checkpoint or an autosave that was asked for from one that a trigger or a lifted block made.
func (t *translator) saved(fact *events.Event) (*events.Event, string, error) {
	save := fact.GetSlotSaved()
	if save.Kind == events.SlotKind_unspecified {
		return fact, "", nil
	}
	waited := t.waiting[save.Kind] && t.unblocked
	fired := isSaveOf(t.previous, fact)
	t.waiting[save.Kind] = false
	if waited || fired {
		return nil, "", nil
	}
	// The log doesn't say whether it ignored the gap, only that it was made.
	return asRequest(fact, &events.WaitingSave{
		Kind: save.Kind, Checkpoint: save.Checkpoint, Location: save.Location, Reason: save.Reason, IgnoreGap: true,
	}), "", nil
}

// isSaveOf reports whether a slot_saved comes of the fact before it. A trigger's autosave may have been dropped, and
// this one asked for by the batch's next event. A derived fact has the level, player and reading of its event.
func isSaveOf(firing, fact *events.Event) bool {
	action := firing.GetTriggerFired().GetAction()
	if action.String() != fact.GetSlotSaved().Kind.String() {
		return false
	}
	return firing.Level == fact.Level && firing.Player == fact.Player && firing.GetPlayTime() == fact.GetPlayTime()
}

// delayed asks for the save again, unless a trigger will.
func (t *translator) delayed(fact *events.Event) (*events.Event, string, error) {
	save := fact.GetSaveDelayed()
	t.waiting[save.Kind] = true
	if save.Trigger != "" {
		return nil, "", nil
	}
	return asRequest(fact, save), "", nil
}

func (t *translator) dropped(fact *events.Event) (*events.Event, string, error) {
	save := fact.GetSaveDropped()
	t.waiting[save.Kind] = false
	if save.Kind == events.SlotKind_checkpoint {
		saves := world.Saves{WaitingCheckpoint: save}
		t.rearming = saves.WaitingTriggers()
	}
	return nil, "", nil
}

func (t *translator) lifted(fact *events.Event) (*events.Event, string, error) {
	t.unblocked = true
	return fact, "", nil
}

// rearmed leaves out the rearming that follows from a dropped checkpoint.
func (t *translator) rearmed(fact *events.Event) (*events.Event, string, error) {
	i := slices.IndexFunc(t.rearming, func(name *events.TriggerName) bool {
		return name.Level == fact.Level && name.Trigger == fact.GetTriggerRearmed().Trigger
	})
	follows := t.previous.GetSaveDropped() != nil || t.previous.GetTriggerRearmed() != nil
	if i < 0 || !follows {
		t.rearming = nil
		return fact, "", nil
	}
	t.rearming = t.rearming[i+1:]
	return nil, "", nil
}

// moved leaves out a descendant, which the target takes along by itself.
func (*translator) moved(fact *events.Event) (*events.Event, string, error) {
	if fact.GetActorMoved().Parent != "" {
		return nil, "", nil
	}
	return fact, "", nil
}

// recordsDropped leaves out the notices of a move.
func (*translator) recordsDropped(fact *events.Event) (*events.Event, string, error) {
	if fact.GetRecordsDropped().Moved {
		return nil, "", nil
	}
	return fact, "", nil
}

// removed leaves the time of a removal to the target, unless the writer gave it.
func (*translator) removed(fact *events.Event) (*events.Event, string, error) {
	if removal := fact.GetInstanceRemoved(); !removal.Backdated {
		removal.RemovedAt = nil
	}
	return fact, "", nil
}

func (t *translator) changed(fact *events.Event) (*events.Event, string, error) {
	change := fact.GetInstanceChanged()
	if !change.Revived {
		return fact, "", nil
	}
	if change.Id == nil {
		// A key has the id only within a stack.
		level, err := t.manifest.Level(fact.Level)
		if err != nil {
			return nil, "", err
		}
		change.Id = designedID(level.Actor(change.Actor).Component(change.Component), change)
	}
	event, lost := asAddition(fact, change)
	return event, lost, nil
}

// designedID returns the skinned id of the design instance that a fact names, or nil.
func designedID(component *design.Component, change *events.InstanceChanged) *int32 {
	found, ok := component.At(geom.At(change.At), change.Nth)
	if !ok {
		return nil
	}
	id, has := component.ID(found.Instance)
	if !has || component.SharesID(id) {
		return nil
	}
	return &id
}

// sounded sends an estimated position as a start, since as a position it would count as a report.
func (*translator) sounded(fact *events.Event) (*events.Event, string, error) {
	if sound := fact.GetSoundChanged(); !sound.Reported {
		sound.StartAt = sound.Position
		sound.Position = nil
	}
	return fact, "", nil
}

func (t *translator) updated(fact *events.Event) (*events.Event, string, error) {
	return fact, "", t.dropOwnRenames(fact.GetDesignSet())
}

func asRequest(event *events.Event, save *events.WaitingSave) *events.Event {
	if save.Kind == events.SlotKind_checkpoint {
		kinds.CheckpointRequested.In(event, &events.CheckpointRequested{Checkpoint: save.Checkpoint, Location: save.Location})
	} else {
		kinds.AutosaveRequested.In(event, &events.AutosaveRequested{Reason: save.Reason, IgnoreGap: save.IgnoreGap})
	}
	return event
}

// asAddition revives a removed instance in the one way that a single event can: by adding its id again.
func asAddition(event *events.Event, change *events.InstanceChanged) (_ *events.Event, lost string) {
	if change.Id == nil {
		return nil, aRevival
	}
	added := &events.InstanceAdded{
		Actor: change.Actor, Component: change.Component, At: change.At, Id: change.Id,
		Rotation: change.Rotation, Scale: change.Scale, Custom: change.Custom, Animation: change.Animation, Values: change.Values,
	}
	if len(change.To) > 0 {
		added.At = change.To
	}
	kinds.InstanceAdded.In(event, added)
	return event, ""
}

// dropOwnRenames leaves out the renames that the service copied from the manifest, as it will again.
func (t *translator) dropOwnRenames(set *events.DesignSet) error {
	manifest, err := t.designs.Manifest(design.ParseHash(set.Manifest))
	if err != nil {
		return err
	}
	t.manifest = manifest
	own := manifest.Renames()
	if kept := len(set.Renames) - len(own); kept >= 0 && slices.EqualFunc(set.Renames[kept:], own, func(a, b *events.Rename) bool { return proto.Equal(a, b) }) {
		set.Renames = set.Renames[:kept]
	}
	return nil
}

// dropResults leaves a fact's sums to be worked out again, since an event can't both set a value and add to it.
func dropResults(fact *events.Event) {
	body, ok := kinds.Body(fact).(interface {
		GetValues() map[string]*structpb.Value
		GetAdd() map[string]float64
	})
	if !ok {
		return
	}
	for name := range body.GetAdd() {
		delete(body.GetValues(), name)
	}
}
