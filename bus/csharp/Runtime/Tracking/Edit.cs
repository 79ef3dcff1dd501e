using System;

namespace Coppice.Tracking
{
    internal enum EditKind
    {
        Remove,
        Change,

        /// <summary>Also brings back a removed skinned instance whose id the new one took.</summary>
        Add,
    }

    /// <summary>Something that the game did to an instance, and sent.</summary>
    internal sealed class Edit
    {
        public Edit(Record record, EditKind kind, Key key, in InstanceChange parts = default, int? skinnedId = null)
        {
            Record = record;
            Kind = kind;
            Key = key;
            Parts = parts;
            SkinnedId = skinnedId;
        }

        public Record Record { get; }
        public EditKind Kind { get; }

        /// <summary>The key that the event named.</summary>
        public Key Key { get; }

        /// <summary>What the edit sets.</summary>
        public InstanceChange Parts { get; }

        /// <summary>The id that an addition gives.</summary>
        public int? SkinnedId { get; }

        /// <summary>The next pending edit of the same record.</summary>
        public Edit? Next { get; set; }

        /// <summary>Whether the edit would take effect on its instance if it were the next to be logged.</summary>
        public bool Applies => Kind == EditKind.Add
            ? !Record.Confirmed.Standing
            : Record.Confirmed.Standing && (Record.Confirmed.Key.Equals(Key) || Record.Uid != null);

        /// <summary>Returns where the edit frees or takes an nth among added instances.</summary>
        public Vec3[] Places()
        {
            if (!Key.Added)
            {
                return Array.Empty<Vec3>(); // A design instance keeps its key wherever it goes.
            }
            if (Kind != EditKind.Change)
            {
                return new[] { Key.At };
            }
            return Parts.At is { } to && to != Key.At ? new[] { Key.At, to } : Array.Empty<Vec3>();
        }
    }
}
