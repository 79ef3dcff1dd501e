using System.Collections.Generic;
using System.Linq;
using Coppice.Collections;

namespace Coppice.Tracking
{
    // A tracker does client-side prediction, with the world's log as the authority.
    //
    // The game changes its list at once. The log says only later what came of that, perhaps after another shard's
    // change to the same instance. The goal is that the game never waits, and that every shard's list still ends as the
    // log has it. So for each instance that play has touched, a tracker keeps the status that the log has confirmed,
    // and the game's edits that are still pending. The one with the others on top is the prediction.
    //
    //  1. An edit by the game becomes pending. The list shows it already.
    //  2. A fact, from any shard, changes the confirmed status. If it is the echo of an edit, that is pending no more.
    //  3. The tracker reconciles: it drops the pending edits that the service will leave out, since their instance is
    //     no longer as they name it, and corrects the list if that differs from the prediction.
    //
    // The invariant: between calls to the tracker, the list holds the prediction for each instance. An edit ends by its
    // echo or by being dropped, and once none is pending the prediction is what the log says.
    //
    // Keys need predicting too. An added instance is named by its place and its nth there, and the service gives it the
    // lowest nth that is free when the addition is logged. The game may edit it again before the echo, and that event
    // needs a key. The ledger exists to say which it will be.

    /// <summary>Tells which added instance has which key, now and once the pending edits are logged.</summary>
    internal sealed class Ledger
    {
        private readonly IdMap<Key> _confirmed = new();

        // The edits that will change each place's stack, and the additions of each uid and of each skinned id.
        private readonly EditIndex<Vec3> _pendingAt = new();
        private readonly EditIndex<string> _additionsByUid = new();
        private readonly EditIndex<int> _additionsBySkinnedId = new();

        public bool HasAddedInstances => _confirmed.Count > 0;

        /// <summary>Returns the id of the added instance that the log names by a key.</summary>
        public int? Find(Key key) => _confirmed.Find(key);

        /// <summary>Records what the log now says of an instance.</summary>
        public void Confirm(Record record, in Status now)
        {
            if (record.Confirmed.HoldsNth)
            {
                _confirmed.Remove(record.Confirmed.Key);
            }
            record.Confirmed = now;
            if (now.HoldsNth)
            {
                _confirmed.Set(now.Key, record.Id);
            }
        }

        public void AddPending(Edit edit)
        {
            Record record = edit.Record;
            if (record.Newest is { } newest)
            {
                newest.Next = edit;
            }
            record.Pending ??= edit;
            record.Newest = edit;
            List(edit, isPending: true);
        }

        /// <summary>Forgets a record's pending edits up to and including one, or all of them.</summary>
        public void DropPending(Record record, Edit? through = null)
        {
            Edit? firstKept = through?.Next;
            while (record.Pending is { } edit && edit != firstKept)
            {
                List(edit, isPending: false);
                record.Pending = edit.Next;
                record.Newest = edit.Next == null ? null : record.Newest;
            }
        }

        public void DropOldestPending(Record record) => DropPending(record, through: record.Pending);

        /// <summary>Returns the record of the oldest pending addition without a uid in a place.</summary>
        public Record? PendingAdditionAt(Vec3 place) =>
            _pendingAt[place].FirstOrDefault(edit => edit.Kind == EditKind.Add && edit.Record.Uid == null)?.Record;

        /// <summary>Returns the record of the oldest pending addition of a uid.</summary>
        public Record? PendingAdditionOf(string uid) => _additionsByUid[uid].FirstOrDefault()?.Record;

        /// <summary>Returns a record whose next edit is the addition of a skinned instance with that id.</summary>
        public Record? PendingSkinnedAddition(int skinnedId) =>
            _additionsBySkinnedId[skinnedId].FirstOrDefault(edit => edit.Record.Pending == edit)?.Record;

        /// <summary>Returns the id that a key will name once the pending edits are logged.</summary>
        public int? PredictedId(Key key) =>
            PredictChanges(key.At).TryGetValue(key.Nth, out int? id) ? id : _confirmed.Find(key);

        /// <summary>Returns the nth that an instance will have in a place once the pending edits are logged.</summary>
        public uint? PredictedNth(Record record, Vec3 place) => NthOf(record, place, PredictChanges(place));

        /// <summary>
        /// Plays a place's pending edits through as the service will, unless another shard gets there first. The result
        /// has the id, or null for none, at each nth that they change.
        /// </summary>
        private Dictionary<uint, int?> PredictChanges(Vec3 place)
        {
            var changes = new Dictionary<uint, int?>();
            bool IsTaken(uint nth) => changes.GetValueOrDefault(nth, Find(new Key(place, nth, added: true))) != null;

            foreach (Edit edit in _pendingAt[place])
            {
                if (NthOf(edit.Record, place, changes) is { } freed)
                {
                    changes[freed] = null;
                }
                if (edit.Parts.At == place)
                {
                    uint lowestFree = 0;
                    while (IsTaken(lowestFree))
                    {
                        lowestFree++;
                    }
                    changes[lowestFree] = edit.Record.Id;
                }
            }
            return changes;
        }

        private static uint? NthOf(Record record, Vec3 place, Dictionary<uint, int?> changes)
        {
            foreach (var (nth, id) in changes)
            {
                if (id == record.Id)
                {
                    return nth;
                }
            }
            Key confirmed = record.Confirmed.Key;
            bool isStillThere =
                record.Confirmed.HoldsNth && confirmed.At == place && !changes.ContainsKey(confirmed.Nth);
            return isStillThere ? confirmed.Nth : null;
        }

        private void List(Edit edit, bool isPending)
        {
            foreach (Vec3 place in edit.Places())
            {
                _pendingAt.List(place, edit, isPending);
            }
            if (edit is { Kind: EditKind.Add, Record: { Uid: { } uid } })
            {
                _additionsByUid.List(uid, edit, isPending);
            }
            if (edit.SkinnedId is { } skinnedId)
            {
                _additionsBySkinnedId.List(skinnedId, edit, isPending);
            }
        }

        /// <summary>Lists edits by a key, oldest first. It keeps no entry for a key that has none.</summary>
        private sealed class EditIndex<TKey> where TKey : notnull
        {
            private readonly Dictionary<TKey, List<Edit>> _edits = new();

            public IEnumerable<Edit> this[TKey key] => _edits.GetValueOrDefault(key) ?? Enumerable.Empty<Edit>();

            public void List(TKey key, Edit edit, bool isListed)
            {
                if (isListed)
                {
                    _edits.TryAdd(key, new List<Edit>());
                    _edits[key].Add(edit);
                    return;
                }
                _edits[key].Remove(edit);
                if (_edits[key].Count == 0)
                {
                    _edits.Remove(key);
                }
            }
        }
    }
}
