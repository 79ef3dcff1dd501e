using Coppice.Collections;

namespace Coppice.Tracking
{
    /// <summary>An instance at one moment.</summary>
    internal struct Status
    {
        /// <summary>False for an instance that has been removed, or has yet to be added.</summary>
        public bool Standing;
        public Key Key;
        public Instance Instance;

        /// <summary>Whether the instance takes up an nth among the added instances of its place.</summary>
        public readonly bool HoldsNth => Standing && Key.Added;
    }

    /// <summary>What a tracker knows of an instance that play has touched. It is a handle into a table.</summary>
    internal readonly struct Record
    {
        private readonly RecordTable _table;

        public Record(RecordTable table, int id)
        {
            _table = table;
            Id = id;
        }

        public int Id { get; }

        /// <summary>An added instance's uid, if it has one.</summary>
        public ref string? Uid => ref _table.RowOf(Id).Uid;

        /// <summary>What the log says.</summary>
        public ref Status Confirmed => ref _table.RowOf(Id).Confirmed;

        /// <summary>What the list holds, while it holds the instance.</summary>
        public ref Instance Shown => ref _table.RowOf(Id).Shown;

        /// <summary>The game has since made a change that can't be logged, so the list doesn't hold Shown.</summary>
        public ref bool IsAstray => ref _table.RowOf(Id).IsAstray;

        /// <summary>The oldest of the game's edits that the log has yet to show. Only the ledger changes it.</summary>
        public ref Edit? Pending => ref _table.RowOf(Id).Pending;

        /// <summary>The last of those edits.</summary>
        public ref Edit? Newest => ref _table.RowOf(Id).Newest;

        /// <summary>Whether the instance stands in the prediction.</summary>
        public bool WillStand => Newest is { } newest ? newest.Kind != EditKind.Remove : Confirmed.Standing;

        /// <summary>
        /// What the log will say once it has all the pending edits. The key is still the confirmed one.
        /// </summary>
        public Status Predicted()
        {
            Status status = Confirmed;
            status.Standing = WillStand;
            for (Edit? edit = Pending; edit != null; edit = edit.Next)
            {
                status.Instance = status.Instance.With(edit.Parts);
                status.Instance.Id = edit.SkinnedId ?? status.Instance.Id;
            }
            return status;
        }
    }

    /// <summary>
    /// A tracker's records, by id. They are rows and not objects, since the garbage collector would stop the game to
    /// move the hundreds of thousands that a load can make.
    /// </summary>
    internal sealed class RecordTable
    {
        // Row 0 is never used, and stands for none.
        private readonly Paged<Row> _rows = new(pageBits: 9);
        private readonly Paged<int> _rowOf = new(PageBits.OfInts);
        private readonly Pool _rowNumbers = new(1);
        private readonly Pool _laterIds;
        private readonly int _designed;

        public RecordTable(int designed)
        {
            _designed = designed;
            _laterIds = new Pool(designed);
        }

        /// <summary>Is above every id in use.</summary>
        public int IdLimit => _laterIds.Limit;

        public ref Row RowOf(int id) => ref _rows[_rowOf.Peek(id)];

        public Record? Find(int? id) => id is { } given && _rowOf.Peek(given) != 0 ? new Record(this, given) : null;

        /// <summary>Makes an empty record for a design instance that has none.</summary>
        public Record Add(int id)
        {
            _rowOf[id] = _rowNumbers.Take();
            return new Record(this, id);
        }

        /// <summary>Makes an empty record, under a new id, for an instance that the design lacks.</summary>
        public Record AddUndesigned() => Add(_laterIds.Take());

        public void Remove(Record record)
        {
            RowOf(record.Id) = default;
            _rowNumbers.Return(_rowOf[record.Id]);
            _rowOf[record.Id] = 0;
            if (record.Id >= _designed)
            {
                _laterIds.Return(record.Id);
            }
        }

        public struct Row
        {
            public string? Uid;
            public Status Confirmed;
            public Instance Shown;
            public bool IsAstray;
            public Edit? Pending;
            public Edit? Newest;
        }

        /// <summary>Gives out numbers, and uses those again that come back.</summary>
        private sealed class Pool
        {
            private readonly Paged<int> _returned = new(PageBits.OfInts);
            private int _returnedCount;

            public Pool(int first)
            {
                Limit = first;
            }

            public int Limit { get; private set; }

            public int Take() => _returnedCount > 0 ? _returned[--_returnedCount] : Limit++;

            public void Return(int number) => _returned[_returnedCount++] = number;
        }
    }
}
