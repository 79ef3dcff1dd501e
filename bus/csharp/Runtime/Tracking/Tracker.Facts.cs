using System;
using System.Collections.Generic;
using Coppice.Events;
using Coppice.Tracking;

namespace Coppice
{
    // Facts from the log: steps 2 and 3 in Ledger.cs. A fact is "own" if this shard sent it.
    //
    // An unmatched fact is one for which the service found no instance in its design. It is passed over unless it is an
    // echo, which means that this shard's build has the instance and has already changed it.
    public sealed partial class Tracker
    {
        internal bool HasAddedInstances => _ledger.HasAddedInstances;

        internal void Apply(InstanceRemoved fact, bool own)
        {
            if (Find(new Key(fact.At, fact.Nth, fact.Added)) is not { } record)
            {
                return;
            }
            bool isEcho = own && Acknowledge(record, EditKind.Remove, default);
            if (isEcho || !fact.Unmatched)
            {
                _ledger.Confirm(record, Gone(record));
            }
            Reconcile(record);
        }

        /// <summary>Also takes a revival: an addition that took a removed skinned instance's id.</summary>
        internal void Apply(InstanceChanged fact, bool own)
        {
            var key = new Key(fact.At, fact.Nth, fact.Added);
            Record? found = Find(key);
            if (found == null && fact.Revived && !fact.Unmatched)
            {
                found = AddForeign(key, fact.Id);
            }
            if (found is not { } record)
            {
                return;
            }
            Status now = AfterChange(record, fact);
            bool isEcho = own && Acknowledge(record, fact.Revived ? EditKind.Add : EditKind.Change, fact.Parts);
            if (own && !isEcho && fact.Revived)
            {
                // The tracker predicted a new instance, and the service revived an old one.
                AbandonAddition(record.Confirmed.Instance.Id);
            }
            if (isEcho || !fact.Unmatched)
            {
                _ledger.Confirm(record, now);
            }
            Reconcile(record);
        }

        internal void Apply(InstanceAdded fact, bool own)
        {
            var key = new Key(fact.At, fact.Nth, added: true);
            string? uid = NullIfEmpty(fact.Uid);
            // If another shard has added the game's uid, the service will leave the game's addition out, and apply its
            // later edits to the other's. Without a uid, an echo is known by its place alone.
            Record? predicted = uid != null ? _ledger.PendingAdditionOf(uid)
                : own ? _ledger.PendingAdditionAt(key.At)
                : null;
            if (predicted != null)
            {
                _ledger.DropOldestPending(predicted.Value);
            }
            else if (fact.Unmatched)
            {
                return;
            }
            else if (own)
            {
                // The tracker may have predicted a revival, where the service made a new instance.
                AbandonAddition(fact.Id);
            }
            Record record = predicted ?? _records.AddUndesigned();
            NoteUid(record, uid);
            _ledger.Confirm(record, new Status { Standing = true, Key = key, Instance = fact.Instance });
            Reconcile(record);
        }

        /// <summary>Takes one entry of a compactor's decision.</summary>
        internal void Apply(UndoneChange entry, bool delists)
        {
            if (!entry.Unmatched && Find(new Key(entry.At, entry.Nth, entry.Added)) is { } record)
            {
                _ledger.Confirm(record, delists ? Gone(record) : Undone(record));
                Reconcile(record);
            }
        }

        /// <summary>
        /// Returns the record of the instance that the log names by a key, unless the build lacks it.
        /// </summary>
        private Record? Find(in Key key)
        {
            int? id = key.Added ? _ledger.Find(key) : _foreign.Find(key) ?? Index.Find(key);
            return id is { } found ? RecordOf(found) : null;
        }

        /// <summary>Makes the record of an instance that the service's design has, and this build's doesn't.</summary>
        private Record AddForeign(Key key, int? skinnedId)
        {
            Record record = _records.AddUndesigned();
            record.Confirmed = new Status { Key = key, Instance = new Instance { At = key.At, Id = skinnedId } };
            _foreign.Set(key, record.Id);
            return record;
        }

        private Status AfterChange(Record record, InstanceChanged fact)
        {
            Status now = record.Confirmed;
            now.Instance = now.Instance.With(fact.Parts);
            now.Standing |= fact.Revived;
            if (IsDesigned(record.Id) && !_isWhole)
            {
                PutBack(ref now.Instance, AsDesigned(record.Id).Instance, fact.AsDesigned);
            }
            if (fact.Added && fact.To != null)
            {
                // An added instance's key goes with it when it moves.
                now.Key = new Key(fact.To, fact.ToNth, added: true);
            }
            return now;
        }

        private static void PutBack(ref Instance instance, in Instance design, List<InstancePart> parts)
        {
            foreach (InstancePart part in parts)
            {
                switch (part)
                {
                    case InstancePart.To: instance.At = design.At; break;
                    case InstancePart.Rotation: instance.Rotation = design.Rotation; break;
                    case InstancePart.Scale: instance.Scale = design.Scale; break;
                    case InstancePart.Custom: instance.Custom = design.Custom; break;
                    case InstancePart.Animation: instance.Animation = design.Animation; break;
                    default: break;
                }
            }
        }

        /// <summary>Returns an instance's status without play: as designed, or absent.</summary>
        private Status Undone(Record record) =>
            IsDesigned(record.Id) ? AsDesigned(record.Id) : new Status { Key = record.Confirmed.Key };

        /// <summary>Returns the status of a removed instance, which loses its changes.</summary>
        private Status Gone(Record record)
        {
            Status status = Undone(record);
            status.Standing = false;
            return status;
        }

        /// <summary>Drops the pending edits that an own fact settles, and says whether it is the echo of one.</summary>
        /// <remarks>
        /// Facts come in the order of the edits, so the service has left out any edit before the echoed one. If the
        /// fact echoes none, the service has read the edits otherwise. All are then dropped, and the log's word stands.
        /// </remarks>
        private bool Acknowledge(Record record, EditKind kind, in InstanceChange parts)
        {
            Edit? echoed = record.Pending;
            while (echoed != null && !(echoed.Kind == kind && (kind != EditKind.Change || echoed.Parts == parts)))
            {
                echoed = echoed.Next;
            }
            _ledger.DropPending(record, through: echoed);
            return echoed != null;
        }

        /// <summary>
        /// Drops the game's addition of a skinned instance, whose fate the tracker predicted wrongly.
        /// </summary>
        private void AbandonAddition(int? skinnedId)
        {
            if (skinnedId is { } given && _ledger.PendingSkinnedAddition(given) is { } record)
            {
                _ledger.DropPending(record);
                Reconcile(record);
            }
        }

        /// <summary>
        /// Makes the list hold the prediction for an instance, whose confirmed status may have changed.
        /// </summary>
        private void Reconcile(Record record)
        {
            while (record.Pending is { Applies: false })
            {
                _ledger.DropOldestPending(record);
            }
            Show(record, record.Predicted());
            if (record.Pending == null)
            {
                ReleaseIfUntouched(record);
            }
        }

        /// <summary>The only place where the log changes the game's list.</summary>
        private void Show(Record record, in Status wanted)
        {
            int? index = _order.IndexOf(record.Id);
            try
            {
                switch (index, wanted.Standing && IsTracking)
                {
                    case ({ } at, false) when IsTracking:
                        _order.Remove(record.Id);
                        _list.Remove(at);
                        break;
                    case (null, true):
                        _order.Append(record.Id);
                        _list.Add(_space.FromCoppice(wanted.Instance));
                        break;
                    case ({ } at, true) when record.IsAstray || wanted.Instance != record.Shown:
                        _list.Set(at, _space.FromCoppice(wanted.Instance));
                        break;
                    default:
                        break;
                }
            }
            catch (Exception thrown)
            {
                _level.Inbox.Rethrow(thrown);
            }
            record.Shown = wanted.Instance;
            record.IsAstray = false;
        }

        /// <summary>
        /// Forgets a record that says no more than the design, so that records grow only with what differs.
        /// </summary>
        private void ReleaseIfUntouched(Record record)
        {
            if (IsDesigned(record.Id))
            {
                if (record.Confirmed.Standing && record.Confirmed.Instance == AsDesigned(record.Id).Instance)
                {
                    _records.Remove(record);
                }
                return;
            }
            if (record.Confirmed.Standing)
            {
                return;
            }
            if (_foreign.Find(record.Confirmed.Key) == record.Id)
            {
                _foreign.Remove(record.Confirmed.Key);
            }
            DropUid(record);
            _records.Remove(record);
        }
    }
}
