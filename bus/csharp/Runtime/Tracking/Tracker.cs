using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Coppice.Collections;
using Coppice.Events;
using Coppice.Tracking;

namespace Coppice
{
    /// <summary>
    /// Follows one component's list in the engine, whose indexes change as instances go, and knows each instance's
    /// lasting key. When shards race for an instance, all their lists end as the log has it.
    /// </summary>
    /// <remarks>
    /// The game changes its list first and then tells the tracker, which returns the event. The game may set that
    /// event's player and play time, and must send it, in order with the tracker's others. Instances are in the game's
    /// space, while events and keys are in Coppice's.
    /// </remarks>
    public sealed partial class Tracker
    {
        /// <summary>Indexing so many takes less time than handing the work to another thread.</summary>
        private const int MostIndexedAtOnce = 64;

        private readonly Level _level;
        private readonly EngineSpace _space;
        private readonly IInstanceList _list;
        private readonly Removal _removal;
        private readonly IReadOnlyList<Instance> _design;
        private readonly int _designed;
        private readonly Task<DesignIndex> _index;

        // The id at each index of the list. It is the instance's position in the design, or else a later number.
        private Order _order;

        // The instances that play has touched. Ledger.cs explains how they are kept.
        private RecordTable _records;
        private Ledger _ledger = new();

        // The instances of another build's design, which the log names by keys that this one lacks.
        private IdMap<Key> _foreign = new();
        private IdMap<string> _uids = new();

        // Whether the last state gave a whole list, which may outlive its design.
        private bool _isWhole;

        internal Tracker(
            Level level, ComponentName name, IReadOnlyList<Instance> design, IInstanceList list, Removal removal,
            double tolerance)
        {
            _level = level;
            _space = level.Space;
            _list = list;
            _removal = removal;
            _design = design;
            _designed = design.Count;
            _order = Order.Of(removal, _designed);
            _records = new RecordTable(_designed);
            Name = name;
            DesignIndex Build() => new(design, _space, tolerance);
            _index = _designed <= MostIndexedAtOnce ? Task.FromResult(Build()) : Task.Run(Build);
        }

        /// <summary>
        /// False once the list's actor, component or level has gone. The list is then never called again.
        /// </summary>
        public bool IsTracking { get; private set; } = true;

        internal ComponentName Name { get; }

        internal Task Indexing => _index;

        // Tick waits for the index, so only a report before the level has loaded can be held up here.
        private DesignIndex Index => _index.GetAwaiter().GetResult();

        /// <summary>Returns the key of an instance.</summary>
        /// <remarks>
        /// An added instance's nth is a forecast until its event has come back. If another shard adds one in exactly
        /// that place meanwhile, the key names the other's. An instance with a uid is safe from that.
        /// </remarks>
        public InstanceKey KeyAt(int index)
        {
            int id = IdAt(index);
            Key key = KeyOf(id);
            return new InstanceKey
            {
                Actor = Name.Actor,
                Component = Name.Component,
                At = key.At,
                Nth = key.Nth,
                Added = key.Added,
                Id = StackedSkinnedId(id),
                Uid = _records.Find(id)?.Uid ?? "",
            };
        }

        /// <summary>Returns where in the list the instance with a key is, if it stands.</summary>
        public int? IndexOf(InstanceKey key)
        {
            CheckUsable();
            if (key.Actor != Name.Actor || key.Component != Name.Component)
            {
                return null;
            }
            var named = new Key(key.At, key.Nth, key.Added);
            int? id = key switch
            {
                { Uid: { Length: > 0 } } => WithUid(key.Uid)?.Id,
                { Added: true } => _ledger.PredictedId(named),
                _ => _foreign.Find(named) ?? Index.Find(named),
            };
            return id is { } found ? _order.IndexOf(found) : null;
        }

        /// <summary>Ends the tracking, for a list that the game lets go of.</summary>
        public void Untrack() => _level.Untrack(this);

        internal void End()
        {
            IsTracking = false;
            _sync?.Outcome.Fail(new CoppiceException(ErrorCode.Closed, $"{Name} went before its sync was complete"));
            _sync = null;
        }

        private int IdAt(int index)
        {
            CheckUsable();
            return _order.IdAt(index);
        }

        private void CheckUsable()
        {
            if (!IsTracking)
            {
                throw new InvalidOperationException($"{Name} is no longer tracked, since its actor or level has gone");
            }
            if (_sync != null)
            {
                throw new InvalidOperationException($"{Name} is being synced; leave it alone until that is done");
            }
        }

        private bool IsDesigned(int id) => id < _designed;

        private Status AsDesigned(int id)
        {
            Instance instance = _space.ToCoppice(_design[id]);
            instance.Values = null;
            return new Status { Standing = true, Key = Index.KeyOf(id), Instance = instance };
        }

        /// <summary>Returns an instance's record, which a design instance gets when first touched.</summary>
        private Record RecordOf(int id)
        {
            if (_records.Find(id) is { } known)
            {
                return known;
            }
            Record record = _records.Add(id);
            ref RecordTable.Row row = ref _records.RowOf(id);
            row.Confirmed = AsDesigned(id);
            row.Shown = row.Confirmed.Instance;
            return record;
        }

        /// <summary>Returns the key by which the game's next event must name an instance.</summary>
        private Key KeyOf(int id)
        {
            if (IsDesigned(id))
            {
                return Index.KeyOf(id);
            }
            Record record = RecordOf(id);
            Key confirmed = record.Confirmed.Key;
            Vec3 place = record.Shown.At;
            if (!confirmed.Added || (record.Pending == null && confirmed.At == place))
            {
                return confirmed;
            }
            // That event will be logged after the pending ones, so it needs the key that they lead to.
            return new Key(place, _ledger.PredictedNth(record, place) ?? 0, added: true);
        }

        /// <summary>Returns the skinned id of a design instance that shares its place, as its key holds it.</summary>
        private int? StackedSkinnedId(int id) => IsDesigned(id) && Index.SharesPlace(id) ? _design[id].Id : null;
    }

    /// <summary>Names a component within its level.</summary>
    internal readonly struct ComponentName : IEquatable<ComponentName>
    {
        public ComponentName(string actor, string component)
        {
            Actor = actor;
            Component = component;
        }

        public string Actor { get; }
        public string Component { get; }

        public bool Equals(ComponentName other) => Actor == other.Actor && Component == other.Component;
        public override bool Equals(object? obj) => obj is ComponentName other && Equals(other);
        public override int GetHashCode() => HashCode.Combine(Actor, Component);
        public override string ToString() => $"{Actor}/{Component}";
    }
}
