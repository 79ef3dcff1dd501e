using System;

namespace Coppice.Collections
{
    /// <summary>
    /// A map to ids, of which every call takes constant time. A Dictionary rehashes all its entries when it grows,
    /// which takes milliseconds at 100,000. This one uses linear hashing: each insertion splits at most one bucket.
    /// </summary>
    internal sealed class IdMap<TKey> where TKey : IEquatable<TKey>
    {
        // Entries are linked by their number. Entry 0 is never used, and ends a chain.
        private readonly Paged<Entry> _entries = new(pageBits: 12);
        private readonly Paged<int> _buckets = new(PageBits.OfInts);
        private int _lastEntry;
        private int _firstFree;

        // There are _round + _split buckets. Those below _split have been split in this round, and use one more bit.
        private int _round = 1;
        private int _split;

        public int Count { get; private set; }

        /// <summary>Returns a key's id, if it has one.</summary>
        public int? Find(TKey key)
        {
            int entry = Count == 0 ? 0 : LinkTo(key, key.GetHashCode());
            return entry == 0 ? null : _entries[entry].Id;
        }

        public void Set(TKey key, int id)
        {
            int hash = key.GetHashCode();
            int entry = LinkTo(key, hash);
            if (entry != 0)
            {
                _entries[entry].Id = id;
                return;
            }
            entry = NewEntry();
            _entries[entry] = new Entry { Key = key, Hash = hash, Id = id };
            Link(entry);
            Count++;
            if (Count > _round + _split)
            {
                SplitBucket();
            }
        }

        public void Remove(TKey key)
        {
            ref int link = ref LinkTo(key, key.GetHashCode());
            int entry = link;
            if (entry == 0)
            {
                return;
            }
            link = _entries[entry].Next;
            _entries[entry] = new Entry { Next = _firstFree };
            _firstFree = entry;
            Count--;
        }

        /// <summary>Returns the link that points at a key's entry, or else the one that ends its chain.</summary>
        private ref int LinkTo(TKey key, int hash)
        {
            ref int link = ref BucketOf(hash);
            while (link != 0 && !(_entries[link].Hash == hash && _entries[link].Key.Equals(key)))
            {
                link = ref _entries[link].Next;
            }
            return ref link;
        }

        private ref int BucketOf(int hash)
        {
            int bucket = hash & (_round - 1);
            return ref _buckets[bucket < _split ? hash & (2 * _round - 1) : bucket];
        }

        private void Link(int entry)
        {
            ref int bucket = ref BucketOf(_entries[entry].Hash);
            _entries[entry].Next = bucket;
            bucket = entry;
        }

        private int NewEntry()
        {
            int entry = _firstFree;
            if (entry == 0)
            {
                _lastEntry++;
                return _lastEntry;
            }
            _firstFree = _entries[entry].Next;
            return entry;
        }

        private void SplitBucket()
        {
            int entry = _buckets[_split];
            _buckets[_split] = 0;
            _split++;
            if (_split == _round)
            {
                _round *= 2;
                _split = 0;
            }
            while (entry != 0)
            {
                int next = _entries[entry].Next;
                Link(entry);
                entry = next;
            }
        }

        private struct Entry
        {
            public TKey Key;
            public int Hash;
            public int Id;
            public int Next;
        }
    }
}
