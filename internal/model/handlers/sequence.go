package handlers

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// SequencerTag marks an actor that a sequence spawned. Its sequence makes it again, so it never saves (E6).
const SequencerTag = "SequencerActor"

// A sequence keeps its position, how it runs, and an asset that play chose (E6).
func init() {
	register(handler[*events.SequenceState]{
		kind: events.HandlerKind_sequence,
		defaults: &events.SequenceHandler{
			Timing: events.ApplyTiming_after_begin_play, FireEvents: new(false), SavePlayState: new(true), SaveAsset: new(true),
		},
		event:    kinds.SequenceChanged,
		admit:    admitSequence,
		complete: completeSequence,
		keep:     func(a *Actor, e *events.SequenceState) { a.State.Sequence = e },
		runOn: func(a *Actor, s *events.SequenceState) {
			if s.Playback == events.Playback_playing {
				a.advanceSequence(s)
			}
		},
		prune: func(a *Actor) {
			if a.targets.Sequence == nil {
				a.missing("its sequence")
				a.State.Sequence = nil
			}
		},
		dropDesigned: func(a *Actor) {
			a.State.Sequence.Asset = unlessDesigned(a.State.Sequence.Asset, a.targets.Sequence.Asset)
		},
		show: showSequence,
	})
}

// admitSequence lets the play state in even where it doesn't save, since the position goes by it.
func admitSequence(a *Actor, e *events.SequenceState) {
	if a.targets.Sequence == nil {
		a.refuse(events.HandlerTargetMissing, "it has no sequence among its targets; list it in the design, or send targets_added")
		return
	}
	if e.Playback == events.Playback_fading_in || e.Playback == events.Playback_fading_out {
		a.skipped("%s was skipped, since only sounds fade; use playing, paused or stopped", e.Playback)
		e.Playback = events.Playback_unspecified
	}
	if !a.saves("save_asset", a.settings.Sequence.GetSaveAsset(), e.Asset != nil) {
		e.Asset = nil
	}
	e.Position, e.Rate, e.Asset = a.seconds("position", e.Position), a.rate(e.Rate), a.admitClip(e.Asset)
}

func completeSequence(a *Actor, e *events.SequenceState) {
	before := cmp.Or(proto.CloneOf(a.State.Sequence), &events.SequenceState{Playback: events.Playback_stopped})
	e.AsOf = a.reportTime(before, e.Position != nil)
	a.advanceSequence(before)
	var changed bool
	if e.Asset, changed = a.chooseClip(e.Asset, before.Asset, a.targets.Sequence.Asset); changed {
		before.Position = new(0.0)
		before.Jumped = nil
		e.AsOf = new(a.now)
	}
	e.Position, e.Playback, e.Reversing = cmp.Or(e.Position, before.Position), cmp.Or(e.Playback, before.Playback), cmp.Or(e.Reversing, before.Reversing)
	e.Rate = cmp.Or(e.Rate, before.Rate)
	e.Jumped = cmp.Or(e.Jumped, before.Jumped)
	if e.Playback != events.Playback_stopped {
		e.Jumped = nil
	}
}

func (a *Actor) advanceSequence(s *events.SequenceState) {
	clip := a.clip(s.Asset, a.targets.Sequence.Asset)
	end := endOf(clip.GetLength())
	lastFrame := end
	if clip.GetLength() > 0 && clip.FrameRate > 0 {
		lastFrame = max(float64(end*clip.FrameRate)-1, 0) / clip.FrameRate
	}
	position := min(s.GetPosition(), lastFrame)
	if s.Playback == events.Playback_playing {
		speed := speedOf(s.Rate, s.GetReversing())
		position = min(confine(position+a.travelled(s.GetAsOf(), speed), end, clip.GetLooping()), lastFrame)
		switch {
		case clip.GetLooping() || !hasRunOut(position, speed, lastFrame):
		case a.targets.Sequence.PauseAtEnd:
			s.Playback = events.Playback_paused
		default:
			s.Playback = events.Playback_stopped
		}
	}
	s.Position, s.AsOf = &position, nil
}

func showSequence(a *Actor) {
	s, given := a.State.Sequence, a.settings.Sequence
	if !given.GetSaveAsset() {
		s.Asset = nil
	}
	a.advanceSequence(s)
	s.Asset = a.shownClip(s.Asset, a.targets.Sequence.Asset)
	if !given.GetSavePlayState() {
		a.State.Sequence = &events.SequenceState{Position: s.Position, Asset: s.Asset}
	} else if s.Playback == events.Playback_stopped {
		s.Reversing, s.Jumped = nil, new(s.GetJumped())
	}
}
