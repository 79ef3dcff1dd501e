using Coppice.Events;

namespace Coppice.Levels
{
    /// <summary>
    /// What events do to an actor's state. A null state is an actor that isn't there, and none is changed.
    /// </summary>
    internal static class ActorFacts
    {
        /// <summary>Returns the actor that an event spawns, changes, destroys or takes out of its level.</summary>
        public static string? Actor(Event fact) =>
            fact.ActorSpawned?.Actor ?? fact.ActorChanged?.Actor ??
            fact.ActorDestroyed?.Actor ?? fact.ActorMoved?.Actor;

        /// <summary>Returns the actor whose engine state or game records an event changes.</summary>
        public static string? EngineActor(Event fact) =>
            fact.MaterialChanged?.Actor ?? fact.TimelineChanged?.Actor ?? fact.SequenceChanged?.Actor ??
            fact.MontageChanged?.Actor ?? fact.SoundChanged?.Actor ?? fact.PhysicsChanged?.Actor ??
            fact.TargetsAdded?.Actor ?? fact.TargetRemoved?.Actor ??
            (fact.GameRecordSet is { Actor: { Length: > 0 } } record ? record.Actor : null);

        public static ActorState? After(Event fact, ActorState? state) => fact switch
        {
            // The service leaves out a spawn under a name that is taken.
            { ActorSpawned: { } spawned } => state ?? Spawn(spawned),
            { ActorChanged: { } change } when state != null => Change(state, change),
            { Kind: EventKind.ActorDestroyed or EventKind.ActorMoved } => null,
            _ => state,
        };

        /// <summary>Says whether one actor can be changed into another, or must be made anew.</summary>
        public static bool AreOne(ActorState a, ActorState b) =>
            a.Spawned == b.Spawned && (!a.Spawned || (a.Class == b.Class && a.Home == b.Home));

        public static bool LookAlike(ActorState a, ActorState b) =>
            a.At == b.At && a.Rotation == b.Rotation && a.Scale == b.Scale && a.HeldBy == b.HeldBy &&
            a.Parent == b.Parent && NamedValues.Same(a.Values, b.Values);

        private static ActorState Spawn(ActorSpawned spawned)
        {
            var state = new ActorState
            {
                Actor = spawned.Actor,
                Spawned = true,
                Class = spawned.Class,
                Design = spawned.Staged,
                At = spawned.At,
                Rotation = spawned.Rotation,
                Scale = spawned.Scale,
                HeldBy = spawned.HeldBy,
                Parent = spawned.Parent.Length > 0 ? spawned.Parent : null,
                ExpiresAfter = spawned.ExpiresAfter,
                ExpiresAt = spawned.ExpiresAt,
            };
            state.Tags.AddRange(spawned.Tags);
            state.BaseClasses.AddRange(spawned.BaseClasses);
            state.Values.Change(spawned.Values);
            return state;
        }

        private static ActorState Change(ActorState before, ActorChanged change)
        {
            ActorState state = before.WithoutEngineState();
            state.At = change.To ?? state.At;
            state.Rotation = change.Rotation ?? state.Rotation;
            state.Scale = change.Scale ?? state.Scale;
            state.HeldBy = change.HeldBy ?? state.HeldBy;
            state.Parent = change.Parent ?? state.Parent;
            state.Values.Change(change.Values);
            return state;
        }
    }
}
