using System.Collections.Generic;
using Coppice.Collections;
using Coppice.Tracking;
using Coppice.Watching;

namespace Coppice
{
    // Restoring a saved state, which touches only the list's entries that differ. It has three steps, each of which can
    // pause after any instance:
    //
    //  1. Take every record back to the design, and drop all pending edits.
    //  2. Confirm what the state says on top of that.
    //  3. Reconcile every record, in the order of their ids, so that equal states give equal lists.
    public sealed partial class Tracker
    {
        /// <summary>So many ids without a record take about as long to pass over as one record takes.</summary>
        private const int IdsInAStep = 64;

        internal IEnumerable<Step> Restore(LoadedState state)
        {
            if (_sync != null && !(_sync.AnsweredAt <= state.State.Seq))
            {
                yield break; // What the list holds is unknown, and a later state will put that right.
            }
            Paged<SavedInstance>? saved = state.Instances.GetValueOrDefault(Name);
            foreach (Step step in Adopt())
            {
                yield return step;
            }

            var unclaimed = new Unclaimed();
            _isWhole = false;
            _foreign = new IdMap<Key>();
            foreach (Record? found in Records())
            {
                if (found is { } record)
                {
                    RevertToDesign(record, unclaimed);
                }
                yield return Step.Done;
            }

            for (int i = 0; i < saved?.Count; i++)
            {
                bool beginsWholeList = saved[i].Listed == Listed.WholeListFollows;
                for (int id = 0; beginsWholeList && id < _designed; id++)
                {
                    RecordOf(id).Confirmed.Standing = false;
                    yield return Step.Done;
                }
                Confirm(saved[i], unclaimed);
                yield return Step.Done;
            }

            foreach (Record? found in Records())
            {
                Revisit(found?.Id);
                yield return Step.Done;
            }
        }

        /// <summary>Reconciles an instance, if it has a record and the list is known.</summary>
        internal void Revisit(int? id)
        {
            if (_sync is null or { IsAdopted: true } && _records.Find(id) is { } record)
            {
                Reconcile(record);
            }
        }

        /// <summary>Yields each record, and now and then null, so that a long way between two can be paused.</summary>
        private IEnumerable<Record?> Records()
        {
            for (int id = 0; id < _records.IdLimit; id++)
            {
                Record? record = _records.Find(id);
                if (record != null || id % IdsInAStep == 0)
                {
                    yield return record;
                }
            }
        }

        private void RevertToDesign(Record record, Unclaimed unclaimed)
        {
            _ledger.DropPending(record);
            _ledger.Confirm(record, Undone(record));
            if (!IsDesigned(record.Id) && _order.Has(record.Id))
            {
                unclaimed.Add(record.Shown.At, record.Id);
            }
        }

        private void Confirm(in SavedInstance saved, Unclaimed unclaimed)
        {
            switch (saved.Listed)
            {
                case Listed.WholeListFollows:
                    _isWhole = true;
                    break;
                // Removed and changed name design instances, which the ledger doesn't index.
                case Listed.Removed when Find(saved.Key) is { } record:
                    record.Confirmed.Standing = false;
                    break;
                case Listed.Changed when Find(saved.Key) is { } record:
                    record.Confirmed.Instance = record.Confirmed.Instance.With(saved.Parts);
                    break;
                // If it stands, an earlier one of the list has matched it.
                case Listed.InWholeList when Index.Find(saved.Key) is { } id && !RecordOf(id).Confirmed.Standing:
                    _ledger.Confirm(RecordOf(id), saved.StatusUnder(Index.KeyOf(id)));
                    break;
                case Listed.InWholeList:
                case Listed.Added:
                    ConfirmUndesigned(saved, unclaimed);
                    break;
                default:
                    break;
            }
        }

        /// <summary>If the list has an instance in that place which the design lacks too, it keeps its index.</summary>
        private void ConfirmUndesigned(in SavedInstance saved, Unclaimed unclaimed)
        {
            Status now = saved.StatusUnder(saved.Key);
            Record record = _records.Find(unclaimed.Take(now.Instance.At)) ?? _records.AddUndesigned();
            _ledger.Confirm(record, now);
            NoteUid(record, NullIfEmpty(saved.Uid));
            if (!now.Key.Added)
            {
                _foreign.Set(now.Key, record.Id);
            }
        }

        /// <summary>The list's entries that are not of the design, and that a restore has yet to account for.</summary>
        private sealed class Unclaimed
        {
            private readonly IdMap<Key> _ids = new();
            private readonly IdMap<Vec3> _added = new();
            private readonly IdMap<Vec3> _taken = new();

            public void Add(Vec3 place, int id) => _ids.Set(Next(_added, place), id);

            /// <summary>Gives out the ids of a place in the order in which they were added.</summary>
            public int? Take(Vec3 place) => _added.Find(place) == null ? null : _ids.Find(Next(_taken, place));

            private static Key Next(IdMap<Vec3> counts, Vec3 place)
            {
                int count = counts.Find(place) ?? 0;
                counts.Set(place, count + 1);
                return new Key(place, (uint)count, added: true);
            }
        }
    }
}
