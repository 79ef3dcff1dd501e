using System;
using Coppice.Events;
using Coppice.Tracking;

namespace Coppice
{
    // The game's own edits: step 1 in Ledger.cs.
    public sealed partial class Tracker
    {
        /// <summary>Returns the event for the game's removal of the instance that was at an index.</summary>
        public Event Removed(int index)
        {
            int id = IdAt(index);
            Key key = KeyOf(id);
            Record record = RecordOf(id);
            var removed = new InstanceRemoved
            {
                Actor = Name.Actor,
                Component = Name.Component,
                At = key.At,
                Nth = key.Nth,
                Added = key.Added,
                Id = StackedSkinnedId(id),
                Uid = record.Uid ?? "",
            };
            NoteRemoval(record, key);
            return new Event { Level = _level.Name, InstanceRemoved = removed };
        }

        /// <summary>Returns the event for the game's change to the instance at an index.</summary>
        public Event Changed(int index, InstanceChange change)
        {
            InstanceKey key = KeyAt(index);
            InstanceChange parts = _space.ToCoppice(change.Copy());
            var changed = new InstanceChanged
            {
                Actor = key.Actor,
                Component = key.Component,
                At = key.At,
                Nth = key.Nth,
                Added = key.Added,
                Id = key.Id,
                Uid = key.Uid,
                To = parts.At,
                Rotation = parts.Rotation,
                Scale = parts.Scale,
                Custom = parts.Custom ?? Array.Empty<float>(),
                Animation = parts.Animation,
            };
            if (parts.Values != null)
            {
                changed.Values.CopyFrom(parts.Values);
            }
            var report = new Event { Level = _level.Name, InstanceChanged = changed };

            // An invalid change will never be logged, so it must not be left pending.
            Record record = RecordOf(_order.IdAt(index));
            if (!parts.IsFinite || report.Fault() != null)
            {
                record.IsAstray = true;
            }
            else
            {
                Predict(new Edit(record, EditKind.Change, new Key(key.At, key.Nth, key.Added), parts));
                record.Shown = record.Shown.With(parts);
            }
            return report;
        }

        /// <summary>Returns the event for an instance that the game has put at the end of its list.</summary>
        /// <param name="instance">The new instance.</param>
        /// <param name="uid">
        /// A name that is its key wherever it stands. If another shard adds the same uid first, the two are one
        /// instance. If the list has the uid already, the new entry is removed at once, and the service leaves the
        /// event out.
        /// </param>
        public Event Added(Instance instance, string? uid = null)
        {
            CheckUsable();
            instance = _space.ToCoppice(instance.Copy());
            uid = NullIfEmpty(uid);
            var added = new InstanceAdded
            {
                Actor = Name.Actor,
                Component = Name.Component,
                At = instance.At,
                Id = instance.Id,
                Rotation = instance.Rotation,
                Scale = instance.Scale,
                Custom = instance.Custom ?? Array.Empty<float>(),
                Animation = instance.Animation,
                Uid = uid ?? "",
            };
            if (instance.Values != null)
            {
                added.Values.CopyFrom(instance.Values);
            }
            var report = new Event { Level = _level.Name, InstanceAdded = added };

            if (WithUid(uid) != null)
            {
                _list.Remove(_order.Count);
                return report;
            }
            Record record = PredictAddition(instance, uid, isValid: instance.Parts.IsFinite && report.Fault() == null);
            record.Shown = instance;
            _order.Append(record.Id);
            return report;
        }

        /// <summary>Returns the event for the game's emptying of its list. It takes time for each instance.</summary>
        public Event Cleared()
        {
            CheckUsable();
            while (_order.Count > 0)
            {
                int id = _order.IdAt(_order.Count - 1);
                NoteRemoval(RecordOf(id), KeyOf(id));
            }
            var cleared = new InstancesCleared { Actor = Name.Actor, Component = Name.Component };
            return new Event { Level = _level.Name, InstancesCleared = cleared };
        }

        private void NoteRemoval(Record record, Key key)
        {
            // An addition that was never valid has nothing to remove.
            if (record.WillStand || _level.RestoreOf(Name.Actor) != null)
            {
                Predict(new Edit(record, EditKind.Remove, key));
            }
            _order.Remove(record.Id);
        }

        /// <summary>Makes an addition pending, on the record that the service is expected to give it to.</summary>
        private Record PredictAddition(in Instance instance, string? uid, bool isValid)
        {
            if (isValid && uid == null && Index.WithSkinnedId(instance.Id) is { } id && !_order.Has(id))
            {
                // The service will revive the design instance that had this id.
                Record revived = RecordOf(id);
                Predict(new Edit(revived, EditKind.Add, revived.Confirmed.Key, instance.Parts, instance.Id));
                return revived;
            }
            Record record = _records.AddUndesigned();
            record.Confirmed.Key = new Key(instance.At, 0, added: true);
            // An invalid addition will never be logged, but it has an index in the list, and so needs its record.
            if (!isValid)
            {
                return record;
            }
            record.Uid = uid;
            Predict(new Edit(record, EditKind.Add, record.Confirmed.Key, instance.Parts, instance.Id));
            if (uid != null && record.Pending != null)
            {
                _uids.Set(uid, record.Id);
            }
            return record;
        }

        /// <summary>Makes an edit pending, unless a restore is under way. Restore.cs says why.</summary>
        private void Predict(Edit edit)
        {
            if (_level.RestoreOf(Name.Actor) is { } restore)
            {
                restore.Revisit(this, edit.Record.Id);
            }
            else
            {
                _ledger.AddPending(edit);
            }
        }
    }
}
