using System.Collections.Generic;
using System.Linq;
using Coppice.Events;

namespace Coppice.Levels
{
    /// <summary>An event that the game has played on an actor, and that the log has yet to show.</summary>
    internal sealed class ActorEdit
    {
        public ActorEdit(Event report)
        {
            Report = report;
            Kind = report.Kind;
        }

        public Event Report { get; }
        public EventKind Kind { get; }
        public bool ComesOrGoes => Kind is EventKind.ActorSpawned or EventKind.ActorDestroyed or EventKind.ActorMoved;

        /// <summary>The seq from which a state holds whatever came of it, once the service has answered.</summary>
        public ulong? AnsweredAt { get; set; }

        /// <summary>The game has since been given something that the log has before this edit.</summary>
        public bool IsOvertaken { get; set; }
    }

    /// <summary>
    /// What a level knows of an actor that play has touched. A null state is an actor that isn't there.
    /// </summary>
    internal sealed class ActorRecord
    {
        public ActorRecord(string name, bool isPlaced)
        {
            Name = name;
            IsPlaced = isPlaced;
            Confirmed = Untouched();
            Shown = Confirmed;
        }

        public string Name { get; }

        /// <summary>
        /// Whether the level's design has the actor, as far as can be told from what has happened to it.
        /// </summary>
        public bool IsPlaced { get; set; }

        /// <summary>What the log says.</summary>
        public ActorState? Confirmed { get; set; }

        /// <summary>What the game has.</summary>
        public ActorState? Shown { get; set; }

        /// <summary>Oldest first.</summary>
        public List<ActorEdit> Pending { get; } = new();

        /// <summary>Whether the game has engine state for it, which a state without any must put back.</summary>
        public bool HasEngineState { get; set; }

        public bool SaysNothing => Pending.Count == 0 && (IsPlaced
            ? Confirmed is { Spawned: false } && !HasEngineState && ActorFacts.LookAlike(Confirmed, Untouched()!)
            : Confirmed == null);

        /// <summary>Returns the actor as it is before anyone plays.</summary>
        public ActorState? Untouched() => IsPlaced ? new ActorState { Actor = Name } : null;

        public ActorState? Predicted() =>
            Pending.Aggregate(Confirmed, (state, edit) => ActorFacts.After(edit.Report, state));
    }
}
