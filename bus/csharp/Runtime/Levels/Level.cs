using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Levels;
using Coppice.Wire;

namespace Coppice
{
    /// <summary>One visit to a level, from <see cref="Client.Enter"/> until it is left or lost.</summary>
    /// <remarks>
    /// It keeps the game's lists and actors in step with the world: through the first load, other shards' play,
    /// regrowth, resets and reloads. Its methods and handlers speak the game's space, but an <see cref="Event"/>, a
    /// <see cref="State"/> and engine state are always in Coppice's.
    /// </remarks>
    public sealed partial class Level
    {
        private readonly LevelSet _set;
        private readonly ComponentTable _components = new();
        private readonly ActorLedger _actors;

        // Completes once every tracker has its index.
        private Task _indexing = Task.CompletedTask;

        // Is set while the game is told of a new actor or component, which has no past to catch up on.
        private bool _isAnnouncingNew;

        internal Level(Client client, LevelSet set, string name)
        {
            Client = client;
            _set = set;
            _actors = new ActorLedger(this);
            Name = name;
            Ready = new Pending(client.Inbox, Unheeded.IsKept);
        }

        /// <summary>
        /// A restore begins: the first, or one after a load, a wipe or an update. Pause play until Loaded.
        /// </summary>
        public event Action? Loading;

        /// <summary>
        /// The lists and actors are as in a state. Take the rest from it: the clocks and the world's game records, and
        /// the level's areas, triggers and parameter collections.
        /// </summary>
        public event Action<State, LevelState>? Loaded;

        /// <summary>
        /// The entry has failed, or the shard was put out by a takeover, an eviction or a new run. Stop play and
        /// unload. While this has no handler, the error goes to <see cref="Client.Error"/>.
        /// </summary>
        public event Action<CoppiceException>? Lost;

        /// <summary>
        /// The level has a component that was added in play. Make it, and track it with an empty design.
        /// </summary>
        public event Action<ComponentAdded>? ComponentAdded;

        /// <summary>A component that was added in play is gone, and no longer tracked.</summary>
        public event Action<ComponentRemoved>? ComponentRemoved;

        public string Name { get; }

        /// <summary>Is done once the level has loaded for the first time.</summary>
        public Pending Ready { get; }

        /// <summary>True from each Loaded until the next Loading, or the end of the visit.</summary>
        public bool IsLoaded { get; private set; }

        internal Client Client { get; }
        internal Inbox Inbox => Client.Inbox;
        internal EngineSpace Space => Client.Space;
        internal bool HasEnded { get; private set; }

        /// <summary>The seq of the entry's batch.</summary>
        internal ulong? EnteredAt { get; private set; }

        internal bool AwaitsEntry => EnteredAt == null && !HasEnded;

        /// <summary>Begins to track a component, in place of any of the same name.</summary>
        /// <remarks>
        /// Track only components that the world's rules save. A component that is tracked after the level has loaded
        /// catches up by itself.
        /// </remarks>
        /// <param name="actor">The actor that has the component.</param>
        /// <param name="component">The component's name.</param>
        /// <param name="design">
        /// The build's copy of the designed instances, in the design's order. It is kept and read from another thread,
        /// so it must never change.
        /// </param>
        /// <param name="list">The engine's list, which must hold exactly the design now.</param>
        /// <param name="removal">How that list closes a gap.</param>
        /// <param name="tolerance">The world's match_tolerance, in centimetres.</param>
        public Tracker Track(
            string actor, string component, IReadOnlyList<Instance> design, IInstanceList list, Removal removal,
            double tolerance = 1)
        {
            CheckUsable();
            string? fault = Check.Name(nameof(actor), actor, needed: true) ??
                Check.Name(nameof(component), component, needed: true) ??
                Check.Given(nameof(design), design != null) ??
                Check.Given(nameof(list), list != null) ??
                (tolerance > 0 && double.IsFinite(tolerance) ? null : "tolerance: must be a number above 0");
            if (fault != null)
            {
                throw new CoppiceException(ErrorCode.Invalid, fault);
            }

            var tracker = new Tracker(this, new ComponentName(actor, component), design!, list!, removal, tolerance);
            _components.Add(tracker);
            if (!tracker.Indexing.IsCompleted)
            {
                _indexing = Task.WhenAll(_indexing, tracker.Indexing);
            }
            if (RestoreOf(actor) is { } restore)
            {
                restore.Trackers.Enqueue(tracker);
            }
            else if (_seq > 0 && !_isAnnouncingNew && !_actors.IsBeingSpawned(actor))
            {
                Refresh(actor);
            }
            return tracker;
        }

        /// <summary>
        /// Tells the service that the shard no longer runs the level. Nothing of the level is called again.
        /// </summary>
        public void Leave()
        {
            if (!HasEnded)
            {
                End(cause: null);
                Client.SendOwn(new Event { Level = Name, LevelLeft = new LevelLeft() });
            }
        }

        internal void TakeEntry(Receipt? receipt, CoppiceException? error)
        {
            EnteredAt = receipt?.Seq;
            if (error != null)
            {
                End(error);
            }
        }

        internal void Untrack(Tracker tracker) => _components.Remove(tracker);

        /// <summary>Ends the visit. A cause is given only inside Tick, and the game is then told.</summary>
        internal void End(CoppiceException? cause)
        {
            if (HasEnded)
            {
                return;
            }
            HasEnded = true;
            IsLoaded = false;
            _set.Remove(this);
            _components.Clear();
            Ready.Fail(cause ?? new CoppiceException(ErrorCode.Closed, $"{Name} was left before it had loaded"));
            if (cause == null)
            {
                return;
            }
            if (Lost == null)
            {
                Inbox.Report(cause);
            }
            Inbox.Call(Lost, cause);
        }

        private void CheckUsable()
        {
            if (HasEnded)
            {
                throw new InvalidOperationException($"the visit to {Name} has ended; enter the level again");
            }
        }

        private void Raise<T>(Action<T>? handlers, T argument)
        {
            if (!HasEnded)
            {
                Inbox.Call(handlers, argument);
            }
        }
    }
}
