using System;
using Coppice.Events;
using Coppice.Levels;

namespace Coppice
{
    // Actors work as instances do. The game changes its own first and tells the level, which returns the event to send.
    // The handlers are called only where the world differs from what the game has.
    public sealed partial class Level
    {
        /// <summary>
        /// Make an actor, and track its components. If it is Spawned, make it from its class, or from the design of its
        /// Home if it has one. Otherwise it is a placed actor that returns, and the state is how it differs from that.
        /// </summary>
        public event Action<ActorState>? ActorSpawned;

        /// <summary>An actor is now as designed, or as spawned, but for all that this state gives.</summary>
        public event Action<ActorState>? ActorChanged;

        /// <summary>
        /// Take the actor of this name away, if the game still has it. Its components are no longer tracked.
        /// </summary>
        public event Action<string>? ActorRemoved;

        /// <summary>Gives all of an actor's Engine and GameRecords. Put back as designed whatever they lack.</summary>
        public event Action<ActorState>? EngineStateLoaded;

        /// <summary>
        /// Gives an actor, and an event of its engine state or game records that the game has yet to play.
        /// </summary>
        public event Action<string, Event>? EngineEventHeard;

        /// <summary>
        /// Returns the event for an actor that the game has made. Track its components after this call.
        /// </summary>
        public Event Spawned(ActorSpawned actor)
        {
            ActorSpawned copy = Message.Parse(new ActorSpawned(), actor.ToByteArray());
            copy.At = Space.ToCoppice(copy.At);
            copy.Rotation = Space.ToCoppice(copy.Rotation);
            copy.Scale = Space.ToCoppice(copy.Scale);
            if (copy.Design != null)
            {
                DesignBuilder.Convert(Space, copy.Design);
            }
            return Predict(new Event { ActorSpawned = copy });
        }

        /// <summary>
        /// Returns the event for the game's change to an actor. The results of Add come by ActorChanged.
        /// </summary>
        public Event Changed(ActorChanged change)
        {
            ActorChanged copy = Message.Parse(new ActorChanged(), change.ToByteArray());
            copy.To = Space.ToCoppice(copy.To);
            copy.Rotation = Space.ToCoppice(copy.Rotation);
            copy.Scale = Space.ToCoppice(copy.Scale);
            return Predict(new Event { ActorChanged = copy });
        }

        /// <summary>
        /// Returns the event for an actor that the game has destroyed, and ends its components' tracking.
        /// </summary>
        public Event Destroyed(string actor) =>
            Predict(new Event { ActorDestroyed = new ActorDestroyed { Actor = actor } });

        /// <summary>
        /// Returns the event for an actor that the game has taken out of this level, to go to another.
        /// </summary>
        /// <remarks>
        /// Of shards that race to move an actor, one succeeds. So make it there only on that level's ActorSpawned. If
        /// the move is refused, this level's ActorSpawned brings it back.
        /// </remarks>
        public Event Moved(string actor, string toLevel, Vec3? to = null, Quat? rotation = null) => Predict(new Event
        {
            ActorMoved = new ActorMoved
            {
                Actor = actor,
                ToLevel = toLevel,
                To = Space.ToCoppice(to),
                Rotation = Space.ToCoppice(rotation),
            },
        });

        /// <summary>
        /// Takes an event of an actor's engine state or game records that the game has played, and returns it with this
        /// level's name. It won't come back by EngineEventHeard, unless another shard's event overtakes it.
        /// </summary>
        public Event Played(Event change) => ActorFacts.EngineActor(change) == null
            ? throw new CoppiceException(ErrorCode.Invalid, $"{change.Kind} is no event of an actor's engine state")
            : Predict(change);

        /// <summary>Returns the event that starts a spawned actor's expires_after again.</summary>
        public Event RenewActor(string actor) =>
            new() { Level = Name, ActorRenewed = new ActorRenewed { Actor = actor } };

        /// <summary>Returns the event that starts the expires_after of an area placed in play again.</summary>
        public Event RenewArea(string area) => new() { Level = Name, AreaRenewed = new AreaRenewed { Name = area } };

        internal void ShowSpawned(ActorState actor, bool isNew)
        {
            _isAnnouncingNew = isNew;
            Raise(ActorSpawned, ForTheGame(actor));
            _isAnnouncingNew = false;
        }

        internal void ShowChanged(ActorState actor) => Raise(ActorChanged, ForTheGame(actor));

        internal void ShowRemoved(string actor)
        {
            _components.RemoveActor(actor);
            Raise(ActorRemoved, actor);
        }

        internal void ShowEngineState(ActorState actor) => Raise(EngineStateLoaded, actor);

        internal void ShowEngineEvent(string actor, Event fact) =>
            Raise<Event>(heard => EngineEventHeard?.Invoke(actor, heard), fact);

        private Event Predict(Event report)
        {
            CheckUsable();
            report.Level = Name;
            // An invalid event will never be answered, so it must not be left pending.
            if (report.Fault() is { } fault)
            {
                throw new CoppiceException(ErrorCode.Invalid, fault);
            }
            _actors.Predict(report);
            if ((report.ActorDestroyed?.Actor ?? report.ActorMoved?.Actor) is { } gone)
            {
                _components.RemoveActor(gone);
            }
            return report;
        }

        private ActorState ForTheGame(ActorState actor)
        {
            ActorState copy = actor.WithoutEngineState();
            copy.At = Space.FromCoppice(copy.At);
            copy.Rotation = Space.FromCoppice(copy.Rotation);
            copy.Scale = Space.FromCoppice(copy.Scale);
            return copy;
        }
    }
}
