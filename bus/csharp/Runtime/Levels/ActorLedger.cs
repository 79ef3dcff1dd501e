using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Events;
using Coppice.Watching;

namespace Coppice.Levels
{
    /// <summary>Keeps a level's actors in step with the log, by prediction, as a tracker keeps instances.</summary>
    /// <remarks>
    /// The game has the log's state of an actor, with its own pending edits on top. An edit ends by its echo. Why the
    /// service may leave one out can't be foreseen, as it can for an instance, so the ledger hears the receipt. If an
    /// edit was left out or refused, the actor's state is read again, and that ends the edit.
    ///
    /// Engine state is passed on and not kept. An echo is passed over, unless another shard's event reached the game
    /// after the edit: then it is played again, so that the game has the two in the log's order.
    /// </remarks>
    internal sealed class ActorLedger
    {
        private readonly Level _level;
        private readonly Dictionary<string, ActorRecord> _records = new();

        public ActorLedger(Level level)
        {
            _level = level;
        }

        public bool IsBeingSpawned(string actor) => HasPending(actor, edit => edit.Kind == EventKind.ActorSpawned);

        public bool IsComingOrGoing(string actor) => HasPending(actor, edit => edit.ComesOrGoes);

        public void Predict(Event report)
        {
            ActorRecord record = RecordFor(report);
            var edit = new ActorEdit(report);
            record.Pending.Add(edit);
            record.Shown = ActorFacts.After(report, record.Shown);
            record.HasEngineState |= ActorFacts.EngineActor(report) != null;
            report.Answered = (receipt, index) => TakeAnswer(record, edit, receipt, index);
        }

        public IEnumerable<Step> Apply(Event fact)
        {
            string? actor = ActorFacts.Actor(fact) ?? ActorFacts.EngineActor(fact) ?? fact.ActorRestored?.State?.Actor;
            if (actor != null && _level.Lacks(actor, fact.Seq))
            {
                ApplyToActor(actor, fact);
            }
            return fact.ActorsReset == null ? Enumerable.Empty<Step>() : Reset(fact.ActorsReset, fact.Seq);
        }

        /// <summary>Brings some actors, or all, to a state.</summary>
        public IEnumerable<Step> Restore(LoadedState state, IEnumerable<string>? actors)
        {
            string[] known = (actors ?? _records.Keys).ToArray();
            foreach (string actor in known)
            {
                if (!state.Actors.ContainsKey(actor) && _records.TryGetValue(actor, out ActorRecord? record))
                {
                    Restore(record, null, state.State.Seq);
                }
                yield return Step.Done;
            }
            foreach (ActorState saved in state.Actors.Values)
            {
                bool isPlaced = !saved.Spawned && saved.Home.Length == 0;
                ActorRecord record = RecordOf(saved.Actor, isPlaced);
                record.IsPlaced = isPlaced;
                Restore(record, saved, state.State.Seq);
                yield return Step.Done;
            }
        }

        private bool HasPending(string actor, Predicate<ActorEdit> matches) =>
            _records.TryGetValue(actor, out ActorRecord? record) && record.Pending.Exists(matches);

        // Every spawned actor has a record for as long as it exists, so any other that is first met is a placed one.
        private ActorRecord RecordFor(Event fact) => RecordOf(
            ActorFacts.Actor(fact) ?? ActorFacts.EngineActor(fact)!,
            isPlaced: fact.Kind != EventKind.ActorSpawned);

        private ActorRecord RecordOf(string actor, bool isPlaced)
        {
            if (!_records.TryGetValue(actor, out ActorRecord? record))
            {
                record = new ActorRecord(actor, isPlaced);
                _records[actor] = record;
            }
            return record;
        }

        private void TakeAnswer(ActorRecord record, ActorEdit edit, Receipt? receipt, int index)
        {
            edit.AnsweredAt = receipt?.Seq ?? 0;
            Issue? issue = receipt?.Issues.Find(each => each.Applied != true && each.Indexes.Contains((uint)index));
            if (issue?.Code == IssueCode.NotTracked)
            {
                // The rules keep nothing of this, so the game's word stands.
                record.Confirmed = ActorFacts.After(edit.Report, record.Confirmed);
                Drop(record, edit);
            }
            else if (receipt == null || issue != null || (edit.ComesOrGoes && edit.IsOvertaken))
            {
                _level.Refresh(record.Name);
            }
            else if (receipt.Seq <= _level.SeqOf(record.Name))
            {
                Drop(record, edit); // A state has it already, so no echo will come.
            }
        }

        private void Drop(ActorRecord record, ActorEdit edit)
        {
            bool wasPending = record.Pending.Remove(edit);
            if (wasPending)
            {
                Reconcile(record);
            }
        }

        private void ApplyToActor(string actor, Event fact)
        {
            if (fact.ActorRestored != null)
            {
                _level.Refresh(actor);
                return;
            }
            ActorRecord record = RecordFor(fact);
            ActorEdit? echoed = Acknowledge(record, fact);
            record.Confirmed = ActorFacts.After(fact, fact.ActorSpawned == null ? record.Confirmed : null);
            bool isOfEngine = ActorFacts.EngineActor(fact) != null;
            record.HasEngineState |= isOfEngine;
            Reconcile(record, isNew: fact.ActorSpawned != null);
            if (isOfEngine && echoed is not { IsOvertaken: false } && !IsComingOrGoing(actor))
            {
                record.Pending.ForEach(edit => edit.IsOvertaken = true);
                _level.ShowEngineEvent(actor, fact);
            }
            if (fact.ActorSpawned is { Detaches: true })
            {
                Detach(new HashSet<string> { actor }, fact.Seq);
            }
        }

        /// <summary>Drops the pending edits that a fact settles, and returns the one whose echo it is.</summary>
        private ActorEdit? Acknowledge(ActorRecord record, Event fact)
        {
            // Those of an earlier batch that are still here logged nothing.
            record.Pending.RemoveAll(edit => edit.AnsweredAt < fact.Seq);
            bool own = fact.Shard == _level.Client.Shard;
            int index = own ? record.Pending.FindIndex(edit => edit.Kind == fact.Kind) : -1;
            ActorEdit? echoed = index < 0 ? null : record.Pending[index];
            record.Pending.RemoveRange(0, index + 1);
            return echoed;
        }

        private IEnumerable<Step> Reset(ActorsReset reset, ulong seq)
        {
            var gone = new HashSet<string>();
            foreach (UndoneActor entry in reset.Actors)
            {
                if (entry.Spawned || _records.GetValueOrDefault(entry.Actor) is { IsPlaced: false })
                {
                    gone.Add(entry.Actor);
                }
                if (_level.Lacks(entry.Actor, seq))
                {
                    Reset(RecordOf(entry.Actor, isPlaced: !entry.Spawned), seq);
                }
                yield return Step.Done;
            }
            if (reset.Detaches)
            {
                Detach(gone, seq);
            }
        }

        private void Reset(ActorRecord record, ulong seq)
        {
            if (record.IsPlaced && record.Confirmed == null)
            {
                _level.Refresh(record.Name); // It returns, and its instances' records have outlived it.
                return;
            }
            Restore(record, null, seq - 1);
        }

        /// <summary>Detaches the children of actors that have gone, for which the log has no events (C3).</summary>
        private void Detach(HashSet<string> parents, ulong seq)
        {
            bool IsOrphan(ActorRecord record) =>
                record.Confirmed?.Parent is { } parent && parents.Contains(parent) && _level.Lacks(record.Name, seq);

            var detachment = new Event { ActorChanged = new ActorChanged { Parent = "" } };
            foreach (ActorRecord orphan in _records.Values.Where(IsOrphan).ToList())
            {
                orphan.Confirmed = ActorFacts.After(detachment, orphan.Confirmed);
                Reconcile(orphan);
            }
        }

        /// <summary>Gives an actor what a state lists of it, if anything.</summary>
        private void Restore(ActorRecord record, ActorState? saved, ulong seq)
        {
            record.Pending.RemoveAll(edit => edit.AnsweredAt <= seq);
            foreach (ActorEdit edit in record.Pending)
            {
                edit.IsOvertaken = true;
                if (edit.ComesOrGoes && edit.AnsweredAt != null)
                {
                    _level.Refresh(record.Name); // The state's lists are those of another actor of that name.
                }
            }
            record.Confirmed = saved switch
            {
                null => record.Untouched(),
                { Destroyed: true } => null,
                _ => saved.WithoutEngineState(),
            };
            bool hadEngineState = record.HasEngineState;
            record.HasEngineState = saved?.HasEngineState == true || (hadEngineState && record.Pending.Count > 0);
            Reconcile(record);
            if (record.Shown != null && (hadEngineState || record.HasEngineState))
            {
                _level.ShowEngineState(saved ?? new ActorState { Actor = record.Name });
            }
        }

        /// <summary>Makes the game have the prediction for an actor.</summary>
        private void Reconcile(ActorRecord record, bool isNew = false)
        {
            ActorState? wanted = record.Predicted();
            if (record.Shown != null && (wanted == null || !ActorFacts.AreOne(record.Shown, wanted)))
            {
                record.Shown = null;
                _level.ShowRemoved(record.Name);
                wanted = record.Predicted(); // The handler may have played.
            }
            ActorState? shown = record.Shown;
            record.Shown = wanted;
            if (wanted != null && shown == null)
            {
                _level.ShowSpawned(wanted, isNew);
            }
            else if (wanted != null && !ActorFacts.LookAlike(shown!, wanted))
            {
                _level.ShowChanged(wanted);
            }
            if (record.SaysNothing)
            {
                _records.Remove(record.Name);
            }
        }
    }
}
