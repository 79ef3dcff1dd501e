package world

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/design"
)

// AttachmentKind says what an [Attachment] names.
type AttachmentKind int

// An actor's attachments are indexed in this order.
const (
	Child AttachmentKind = iota
	CarriedArea
	CarriedTrigger
)

// Attachment is something that play tied to an actor of the same level, its owner.
type Attachment struct {
	Owner string
	Kind  AttachmentKind
	Name  string
}

// Compare orders attachments by owner, kind and name.
func (a Attachment) Compare(o Attachment) int {
	return cmp.Or(strings.Compare(a.Owner, o.Owner), cmp.Compare(a.Kind, o.Kind), strings.Compare(a.Name, o.Name))
}

// Prefix is for cow.Map.
func (a Attachment) Prefix() uint64 { return cow.PrefixOf(a.Owner) }

func (w *World) index(level *Level, a Attachment) {
	if a.Owner != "" {
		cow.Set(&level.attached, w.Owner, a, struct{}{})
	}
}

func (w *World) unindex(level *Level, a Attachment) { cow.Delete(&level.attached, w.Owner, a) }

// Attachments lists all of a level's.
func (l *Level) Attachments() []Attachment { return l.attached.Keys() }

// attachmentsFrom yields an owner's attachments of one kind and those after it.
func (l *Level) attachmentsFrom(owner string, first AttachmentKind) iter.Seq[Attachment] {
	return func(yield func(Attachment) bool) {
		for a := range l.attached.From(Attachment{Owner: owner, Kind: first}) {
			if a.Owner != owner || !yield(a) {
				return
			}
		}
	}
}

// AttachmentsOf yields what play has attached to an actor.
func (l *Level) AttachmentsOf(owner string) iter.Seq[Attachment] {
	return l.attachmentsFrom(owner, Child)
}

// Holds reports whether play has attached anything to an actor.
func (l *Level) Holds(owner string) bool {
	for range l.attachmentsFrom(owner, Child) {
		return true
	}
	return false
}

// HasAttachments reports whether play has attached anything in any level.
func (w *World) HasAttachments() bool {
	for _, level := range w.Levels.All() {
		if level.attached.Len() > 0 {
			return true
		}
	}
	return false
}

// AttachedTo returns an actor's present children, and the areas and triggers
// that it carries, those that play has removed included.
func (w *World) AttachedTo(levelName, actor string) (design.Attached, error) {
	designed, err := w.Manifest.Level(levelName)
	level := w.Level(levelName)
	given := designed.AttachedTo(actor)
	if level.Actor(actor).IsUndesigned() {
		// What an update gave to a designed namesake is not this actor's.
		given = design.Attached{}
	}
	except := func(names []string, replaced func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(names), replaced)
	}
	lists := [...][]string{
		Child: except(given.Children, func(name string) bool {
			return LiveActor{Record: level.Actors.At(Name(name))}.IsAttached()
		}),
		CarriedArea:    except(given.Areas, func(name string) bool { return level.Area(name).Placed != nil }),
		CarriedTrigger: except(given.Triggers, func(name string) bool { return level.Trigger(name).Placed != nil }),
	}
	for a := range level.attachmentsFrom(actor, Child) {
		lists[a.Kind] = append(lists[a.Kind], a.Name)
	}
	return design.Attached{Children: lists[Child], Areas: lists[CarriedArea], Triggers: lists[CarriedTrigger]}, err
}

// SpawnedDesign returns a spawned actor's design, or nil for any other name.
// No two actors share one, so it also tells an actor from a namesake.
func (l *Level) SpawnedDesign(actor string) *design.Actor {
	if record := l.Actors.At(Name(actor)); record != nil {
		return record.Design
	}
	return nil
}

// Detach leaves a thing where it is, without its owner (C3). Its record keeps
// its seq, so that it still counts as the work of whoever wrote it.
func (w *World) Detach(levelName string, a Attachment) error {
	level := w.Level(levelName)
	if !level.attached.Has(a) {
		return nil
	}
	switch a.Kind {
	case Child:
		return w.detachChild(levelName, a.Name)
	case CarriedArea:
		w.SetArea(levelName, a.Name, level.Area(a.Name).Detached())
	case CarriedTrigger:
		w.SetTrigger(levelName, a.Name, level.Trigger(a.Name).Detached())
	}
	return nil
}

func (w *World) detachChild(level, name string) error {
	actor, err := w.FindActor(level, name)
	if err != nil {
		return err
	}
	record := actor.Record.Clone()
	record.State.Parent = actor.NoParent()
	w.UpdateActor(level, name, record)
	return nil
}

// NoParent returns what an actor's record holds when it has no parent: nothing, unless the design gives it one.
func (a LiveActor) NoParent() *string {
	if a.designedParent() == "" {
		return nil
	}
	return new("")
}

// DetachFrom detaches all that play attached to an actor.
func (w *World) DetachFrom(level, owner string) error {
	for _, a := range slices.Collect(w.Level(level).attachmentsFrom(owner, Child)) {
		if err := w.Detach(level, a); err != nil {
			return err
		}
	}
	return nil
}

// IsStray reports whether a level has no such owner as an attachment names.
func (w *World) IsStray(level string, a Attachment) (bool, error) {
	// Without their records, nothing is known of which actors there are to carry a tool.
	if a.Owner == "" || a.Kind != Child && !w.Rules.SavesActors() {
		return false, nil
	}
	owner, err := w.FindActor(level, a.Owner)
	return !owner.Stands(), err
}

// SettleAttachments fits every attachment to a new design. One whose owner is
// gone is detached, and one that follows its owner goes to where that is now.
func (w *World) SettleAttachments() error {
	for _, level := range w.Levels.Keys() {
		for _, a := range w.Level(string(level)).Attachments() {
			if err := w.settle(string(level), a); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *World) settle(level string, a Attachment) error {
	stray, err := w.IsStray(level, a)
	switch {
	case err != nil:
		return err
	case stray:
		return w.Detach(level, a)
	default:
		return w.carry(level, a)
	}
}

// Only returns a level with nothing but what is kept of some actors: their records, their
// components' and those of the areas and triggers that they carry. It is for reading.
func (w *World) Only(levelName string, actors []string) (*Level, error) {
	owner := cow.NewOwner()
	level := w.Level(levelName)
	only := new(Level)
	for _, actor := range actors {
		keep(owner, &only.Actors, level.Actors, Name(actor))
		for _, id := range level.TableIDs(actor, "") {
			keep(owner, &only.Tables, level.Tables, id)
		}
		if level.Areas.Len()+level.Triggers.Len() == 0 {
			continue
		}
		attached, err := w.AttachedTo(levelName, actor)
		if err != nil {
			return nil, err
		}
		for _, name := range attached.Areas {
			keep(owner, &only.Areas, level.Areas, Name(name))
		}
		for _, name := range attached.Triggers {
			keep(owner, &only.Triggers, level.Triggers, Name(name))
		}
	}
	return only, nil
}

func keep[K cow.Key[K], V any](owner cow.Owner, into *cow.Map[K, V], from cow.Map[K, V], key K) {
	if value, ok := from.Get(key); ok {
		cow.Set(into, owner, key, value)
	}
}
