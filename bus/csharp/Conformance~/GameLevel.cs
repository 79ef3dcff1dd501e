using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Events;

namespace Coppice.Conformance
{
    /// <summary>An engine's level: its actors, and their lists.</summary>
    internal sealed class GameLevel
    {
        private readonly Dictionary<string, GameActor> _actors = new();
        private readonly Dictionary<string, Actor> _placed;
        private readonly Dictionary<string, Actor> _prefabs;
        private readonly Removal _removal;
        private readonly EngineSpace _space;
        private readonly Notes _notes;

        public GameLevel(
            Level level, Design design, Removal removal, EngineSpace space, Dictionary<string, Actor> prefabs,
            Notes notes)
        {
            Level = level;
            _placed = design.Actors.ToDictionary(actor => actor.Name);
            _prefabs = prefabs;
            _removal = removal;
            _space = space;
            _notes = notes;
            design.Actors.ForEach(actor => Make(new ActorState { Actor = actor.Name }));

            level.ActorSpawned += InTick<ActorState>(Make);
            level.ActorRemoved += InTick<string>(name => _actors.Remove(name));
            level.ActorChanged += InTick<ActorState>(state => Update(state.Actor, actor => actor.State = state));
            level.EngineStateLoaded += InTick<ActorState>(state => Update(state.Actor, a => a.LoadEngineState(state)));
            level.EngineEventHeard += (name, change) => Update(name, InTick<GameActor>(a => a.PlayEngineEvent(change)));
            level.ComponentAdded += InTick<ComponentAdded>(added =>
                Update(added.Actor, actor => AddList(actor, new Component { Name = added.Component })));
            level.ComponentRemoved += InTick<ComponentRemoved>(removed =>
                Update(removed.Actor, actor => actor.Lists.Remove(removed.Component)));
        }

        public Level Level { get; }

        public GameList? FindList(string actor, string component) =>
            _actors.GetValueOrDefault(actor)?.Lists.GetValueOrDefault(component);

        public LevelState Describe()
        {
            var state = new LevelState { Level = Level.Name };
            state.Actors.AddRange(_actors.Values.Select(actor => actor.Describe(_space)));
            return state;
        }

        /// <summary>
        /// Plays an event that is in Coppice's space, and returns the one that the level makes of that.
        /// </summary>
        public Event Play(Event act)
        {
            Event report = act switch
            {
                { ActorSpawned: { } spawned } => Spawn(spawned),
                { ActorChanged: { } change } => Change(change),
                { ActorDestroyed: { } destroyed } => Level.Destroyed(TakeAway(destroyed.Actor)),
                { ActorMoved: { } move } =>
                    Level.Moved(TakeAway(move.Actor), move.ToLevel, InGame(move.To), InGame(move.Rotation)),
                { ActorRenewed: { ExpiresAfter: null } renewed } => Level.RenewActor(renewed.Actor),
                { MaterialChanged: { } material } => PlayEngineEvent(material.Actor, act),
                { PhysicsChanged: { } body } => PlayEngineEvent(body.Actor, act),
                { GameRecordSet: { Actor: { Length: > 0 } } record } => PlayEngineEvent(record.Actor, act),
                // This game has no playheads to move, so it takes them as the log gives them back.
                _ => act,
            };
            report.Player = act.Player;
            report.PlayTime = act.PlayTime;
            return report;
        }

        private Action<T> InTick<T>(Action<T> handler) => argument =>
        {
            _notes.CheckCallback(mayBeOutsideTick: false);
            handler(argument);
        };

        private void Update(string name, Action<GameActor> update)
        {
            if (_actors.TryGetValue(name, out GameActor? actor))
            {
                update(actor);
            }
        }

        private void Make(ActorState state)
        {
            var actor = new GameActor(state);
            _actors[state.Actor] = actor;
            Actor? design = state.Spawned ? _prefabs.GetValueOrDefault(state.Class) : _placed[state.Actor];
            design?.Components.ForEach(component => AddList(actor, component));
        }

        private void AddList(GameActor actor, Component design) =>
            actor.Lists[design.Name] = new GameList(Level, actor.State.Actor, design, _removal, _notes);

        private string TakeAway(string name)
        {
            _actors.Remove(name);
            return name;
        }

        private Event Spawn(ActorSpawned spawned)
        {
            spawned.At = InGame(spawned.At);
            spawned.Rotation = InGame(spawned.Rotation);
            spawned.Scale = InGame(spawned.Scale);
            Event report = Level.Spawned(spawned);
            report.ActorSpawned!.Design = spawned.Design; // That is in Coppice's space already.
            var state = new ActorState
            {
                Actor = spawned.Actor,
                Spawned = true,
                Class = spawned.Class,
                At = spawned.At,
                Rotation = spawned.Rotation,
                Scale = spawned.Scale,
                HeldBy = spawned.HeldBy,
                Parent = spawned.Parent,
            };
            GameActor.Change(state.Values, spawned.Values);
            Make(state);
            return report;
        }

        private Event Change(ActorChanged change)
        {
            change.To = InGame(change.To);
            change.Rotation = InGame(change.Rotation);
            change.Scale = InGame(change.Scale);
            Update(change.Actor, actor => actor.Play(change));
            return Level.Changed(change);
        }

        private Event PlayEngineEvent(string name, Event change)
        {
            Update(name, actor => actor.PlayEngineEvent(change));
            return Level.Played(change);
        }

        private Vec3? InGame(Vec3? place) => place is { } given ? _space.FromCoppice(given) : null;
        private Quat? InGame(Quat? rotation) => rotation is { } given ? _space.FromCoppice(given) : null;
        private Scale3? InGame(Scale3? scale) => scale is { } given ? _space.FromCoppice(given) : null;
    }
}
