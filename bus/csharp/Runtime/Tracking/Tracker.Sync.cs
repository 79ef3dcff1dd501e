using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Coppice.Collections;
using Coppice.Events;
using Coppice.Tracking;

namespace Coppice
{
    // A sync sends the whole list, and then restores a state from after that. Until then the tracker doesn't know what
    // the list holds, so it takes no facts, and the restore begins by adopting what was sent.
    public sealed partial class Tracker
    {
        /// <summary>So many instances fit in a call, whatever their custom values.</summary>
        private const int MostSyncedUnstaged = 256;

        private ListSync? _sync;

        internal bool IsSyncing => _sync != null;

        /// <summary>
        /// For a game that has changed its list without telling the tracker. It sends the list itself.
        /// </summary>
        /// <remarks>
        /// The service matches the list to the design by place, so a moved instance without an id counts as removed and
        /// added, and what other shards did that the list lacks is undone. By the time that the call is done, even with
        /// a refusal, the list is as the service has it.
        /// </remarks>
        /// <param name="contents">The whole list, in its order. Neither may change until the call is done.</param>
        public Pending<Receipt> Sync(IReadOnlyList<Instance> contents)
        {
            CheckUsable();
            var sync = new ListSync(contents, new Pending<Receipt>(_level.Inbox, Unheeded.IsReported));
            _sync = sync;
            var synced = new ComponentSynced { Actor = Name.Actor, Component = Name.Component };
            var report = new Event { Level = _level.Name, ComponentSynced = synced };

            void Answer(Receipt? receipt, CoppiceException? error)
            {
                sync.Answer(receipt, error);
                _level.Refresh(Name.Actor);
            }

            if (contents.Count <= MostSyncedUnstaged)
            {
                synced.Instances.AddRange(contents.Select(_space.ToCoppice));
                _level.Client.SendOwn(report, Answer);
            }
            else
            {
                Task<string> staging = _level.Client.Stage(() => AsDesign(contents));
                _level.Client.SendStaged(staging, hash => synced.Staged = hash, report, Answer);
            }
            return sync.Outcome;
        }

        /// <summary>Ends a sync whose list has been restored.</summary>
        internal void ConcludeSync()
        {
            if (_sync is { IsAdopted: true } sync)
            {
                _sync = null;
                sync.Outcome.Conclude(sync.Receipt, sync.Error);
            }
        }

        private Design AsDesign(IReadOnlyList<Instance> contents)
        {
            // A design must name a mesh, but only this one's instances are read.
            var builder = new DesignBuilder(_space);
            return builder.AddComponent(Name.Actor, Name.Component, mesh: Name.Component, contents).Build();
        }

        /// <summary>Takes a sync's contents, if there is one, as what the list holds.</summary>
        private IEnumerable<Step> Adopt()
        {
            if (_sync is not { IsAdopted: false } sync)
            {
                yield break;
            }
            _order = Order.Of(_removal, designed: 0);
            _records = new RecordTable(_designed);
            _ledger = new Ledger();
            _uids = new IdMap<string>();
            // Every design instance needs a record, since any may be missing from the list.
            for (int id = 0; id < _designed; id++)
            {
                RecordOf(id);
                yield return Step.Done;
            }

            // A skinned design instance is found by its id, wherever it stands, as the service does.
            var isPaired = new Paged<bool>();
            for (int i = 0; i < sync.Contents.Count; i++)
            {
                if (Index.WithSkinnedId(sync.Contents[i].Id) is { } id)
                {
                    isPaired[id] = true;
                }
                yield return Step.Done;
            }

            var passed = new Paged<uint>(PageBits.OfInts);
            for (int i = 0; i < sync.Contents.Count; i++)
            {
                Instance instance = _space.ToCoppice(sync.Contents[i].Copy());
                int? id = Index.WithSkinnedId(instance.Id) is { } paired && !_order.Has(paired)
                    ? paired
                    : NextUnpaired(instance.At, isPaired, passed);
                Record record = _records.Find(id) ?? _records.AddUndesigned();
                record.Shown = instance;
                _order.Append(record.Id);
                yield return Step.Done;
            }
            sync.IsAdopted = true;
        }

        /// <summary>
        /// Returns the next design instance in a place. For each stack, passed counts those spoken for.
        /// </summary>
        private int? NextUnpaired(Vec3 place, Paged<bool> isPaired, Paged<uint> passed)
        {
            if (Index.StackNear(place) is not { } stack)
            {
                return null;
            }
            while (Index.Member(stack, passed[stack]) is { } id)
            {
                passed[stack]++;
                if (!isPaired.Peek(id))
                {
                    return id;
                }
            }
            return null;
        }

        private sealed class ListSync
        {
            public ListSync(IReadOnlyList<Instance> contents, Pending<Receipt> outcome)
            {
                Contents = contents;
                Outcome = outcome;
            }

            public IReadOnlyList<Instance> Contents { get; }
            public Pending<Receipt> Outcome { get; }
            public Receipt? Receipt { get; private set; }
            public CoppiceException? Error { get; private set; }

            /// <summary>The seq from which a state will do, once the service has answered.</summary>
            public ulong? AnsweredAt { get; private set; }

            public bool IsAdopted { get; set; }

            public void Answer(Receipt? receipt, CoppiceException? error)
            {
                Receipt = receipt;
                Error = error;
                AnsweredAt = receipt?.Seq ?? 0;
            }
        }
    }
}
