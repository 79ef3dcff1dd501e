package handlers

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Sounds keep whether and where they play, how loud and how high, and an asset that play chose (E8, E9).
func init() {
	register(handler[*events.SoundState]{
		kind: events.HandlerKind_audio,
		defaults: &events.AudioHandler{
			Timing: events.ApplyTiming_after_begin_play, StopSavedStopped: new(true), SaveVolumeAndPitch: new(true), Position: events.SoundPosition_estimated,
		},
		event:    kinds.SoundChanged,
		admit:    admitSound,
		complete: completeSound,
		keep:     func(a *Actor, e *events.SoundState) { a.State.Audio = put(a.State.Audio, e) },
		runOn: func(a *Actor, s *events.SoundState) {
			if s.Playback == events.Playback_playing {
				a.advanceSound(s)
			}
		},
		dropDesigned: func(a *Actor) {
			for _, s := range a.State.Audio {
				s.Asset = unlessDesigned(s.Asset, find(a.targets.Audio, s.Component).Asset)
			}
		},
		show:   showSounds,
		survey: surveySounds,
	})
}

// admitSound lets the pitch in even where it doesn't save, since the estimate goes by it.
func admitSound(a *Actor, e *events.SoundState) {
	if find(a.targets.Audio, e.Component).AutoDestroy {
		a.refuse(events.NotTracked, "%q destroys itself when done, and never saves; send nothing for it", e.Component)
		return
	}
	switch e.Playback {
	case events.Playback_fading_in:
		e.Playback = events.Playback_playing
	case events.Playback_fading_out:
		e.Playback = events.Playback_stopped
	default:
	}
	if e.Position != nil && a.settings.Audio.Position != events.SoundPosition_reported {
		a.skipped("the position of %q was skipped, since it is estimated; send start_at where it begins, or set the handler's position to reported", e.Component)
		e.Position = nil
	}
	if !a.saves("save_volume_and_pitch", a.settings.Audio.GetSaveVolumeAndPitch(), e.Volume != nil) {
		e.Volume = nil
	}
	e.Position, e.StartAt, e.Asset = a.seconds("position", e.Position), a.seconds("start_at", e.StartAt), a.admitClip(e.Asset)
	e.Volume, e.Pitch = a.within("volume", e.Volume, 0, events.MaxPlayRate), a.within("pitch", e.Pitch, 0, events.MaxPlayRate)
}

func completeSound(a *Actor, e *events.SoundState) {
	before := cmp.Or(proto.CloneOf(recordOf(a.State.Audio, e.Component)), &events.SoundState{Component: e.Component})
	e.AsOf = a.reportTime(before, e.Position != nil)
	a.advanceSound(before)
	if e.StartAt != nil {
		e.Playback = cmp.Or(e.Playback, events.Playback_playing)
	}
	var changed bool
	e.Asset, changed = a.chooseClip(e.Asset, before.Asset, find(a.targets.Audio, e.Component).Asset)
	if changed || e.StartAt != nil || e.Playback == events.Playback_playing && before.Playback == events.Playback_stopped {
		before.Position = new(e.GetStartAt())
		before.Reported = false
		e.AsOf = new(a.now)
	}
	e.Reported = e.Position != nil || before.Reported
	e.Playback, e.Position = cmp.Or(e.Playback, before.Playback), cmp.Or(e.Position, before.Position)
	e.Volume = cmp.Or(e.Volume, before.Volume)
	e.Pitch = cmp.Or(e.Pitch, before.Pitch)
	e.StartAt = nil
}

func (a *Actor) advanceSound(s *events.SoundState) {
	clip, position := a.clip(s.Asset, find(a.targets.Audio, s.Component).Asset), s.GetPosition()
	s.Reported = s.Reported && a.settings.Audio.Position == events.SoundPosition_reported
	if s.Playback == events.Playback_playing && !s.Reported {
		position += a.travelled(s.GetAsOf(), speedOf(s.Pitch, false))
	}
	end := endOf(clip.GetLength())
	if position = confine(position, end, clip.GetLooping()); position == end && clip.GetLooping() {
		position = 0
	} else if position == end {
		s.Playback = events.Playback_stopped
	}
	s.Position, s.AsOf = &position, nil
}

const seekRemedy = "use a sound that can seek where it must resume"

func showSounds(a *Actor) {
	a.State.Audio = slices.DeleteFunc(a.State.Audio, func(s *events.SoundState) bool { return find(a.targets.Audio, s.Component).AutoDestroy })
	for _, s := range a.State.Audio {
		a.advanceSound(s)
		designed := find(a.targets.Audio, s.Component).Asset
		if clip := a.clip(s.Asset, designed); clip.GetCannotSeek() && s.Playback != events.Playback_stopped && s.GetPosition() > 0 {
			a.note(events.NotSeekable, "%q on %q can't seek, and starts from its beginning; %s", clip.Name, s.Component, seekRemedy)
			s.Position = new(0.0)
		}
		if s.Asset, s.Reported = a.shownClip(s.Asset, designed), false; !a.settings.Audio.GetSaveVolumeAndPitch() {
			s.Volume, s.Pitch = nil, nil
		}
	}
}

func surveySounds(a *Actor) {
	if len(a.targets.Audio) > 0 && !slices.ContainsFunc(a.targets.Audio, func(t *events.SoundTarget) bool { return !t.AutoDestroy }) {
		a.note(events.HandlerFindsNothing, "each of its sounds destroys itself when done, and never saves; remove the audio handler from it")
	}
	for _, target := range a.targets.Audio {
		if target.Asset.GetCannotSeek() && !target.AutoDestroy {
			a.note(events.NotSeekable, "%q on %q can't seek, so a load starts it from its beginning; %s", target.Asset.Name, target.Name, seekRemedy)
		}
	}
}
