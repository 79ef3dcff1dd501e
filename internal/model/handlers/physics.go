package handlers

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// An actor keeps its root body's velocities, and whether it sleeps (E10).
func init() {
	register(handler[*events.PhysicsState]{
		kind:     events.HandlerKind_physics,
		defaults: &events.PhysicsHandler{SaveVelocity: new(true), SaveSleep: new(true)},
		event:    kinds.PhysicsChanged,
		admit: func(a *Actor, e *events.PhysicsState) {
			if e.GetAsleep() && a.settings.Physics.GetSaveVelocity() {
				e.Velocity, e.AngularVelocity = make([]float64, 3), make([]float64, 3)
			}
			a.applyPhysicsSwitches(e)
			e.Velocity, e.AngularVelocity = a.vector("velocity", e.Velocity), a.vector("angular_velocity", e.AngularVelocity)
		},
		keep: keepPhysics,
		dropDesigned: func(a *Actor) {
			if a.State.Physics.GetAsleep() == a.targets.Physics.GetAsleep() {
				a.State.Physics.Asleep = nil
			}
			a.setPhysics(a.State.Physics)
		},
		show: func(a *Actor) {
			a.applyPhysicsSwitches(a.State.Physics)
			a.setPhysics(a.State.Physics)
		},
	})
}

func (a *Actor) applyPhysicsSwitches(p *events.PhysicsState) {
	if !a.saves("save_velocity", a.settings.Physics.GetSaveVelocity(), len(p.Velocity)+len(p.AngularVelocity) > 0) {
		p.Velocity, p.AngularVelocity = nil, nil
	}
	if !a.saves("save_sleep", a.settings.Physics.GetSaveSleep(), p.Asleep != nil) {
		p.Asleep = nil
	}
}

func (a *Actor) vector(field string, v []float64) []float64 {
	if len(v) == 0 || len(v) == 3 && geom.Finite(v...) {
		return v
	}
	a.skipped("%s was skipped; give three finite numbers [x, y, z]", field)
	return nil
}

func keepPhysics(a *Actor, e *events.PhysicsState) {
	before := cmp.Or(a.State.Physics, new(events.PhysicsState))
	moving := func(given, kept []float64) []float64 {
		switch {
		case len(given) == 0:
			return kept
		case slices.Equal(given, []float64{0, 0, 0}):
			return nil
		}
		return given
	}
	e.Velocity, e.AngularVelocity = moving(e.Velocity, before.Velocity), moving(e.AngularVelocity, before.AngularVelocity)
	if e.Asleep = cmp.Or(e.Asleep, before.Asleep); e.GetAsleep() == a.targets.Physics.GetAsleep() {
		e.Asleep = nil
	}
	a.setPhysics(e)
}

func (a *Actor) setPhysics(p *events.PhysicsState) {
	if a.State.Physics = p; p.SizeVT() == 0 {
		a.State.Physics = nil
	}
}
