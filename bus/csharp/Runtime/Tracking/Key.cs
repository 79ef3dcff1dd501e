using System;

namespace Coppice.Tracking
{
    /// <summary>Names an instance within its component.</summary>
    internal readonly struct Key : IEquatable<Key>
    {
        /// <summary>Takes a key from a message. One without a place matches nothing.</summary>
        public Key(Vec3? at, uint nth, bool added)
        {
            At = at ?? new Vec3(double.NaN, double.NaN, double.NaN);
            Nth = nth;
            Added = added;
        }

        public Vec3 At { get; }

        /// <summary>Tells apart the instances in one place. Designed and added ones are counted separately.</summary>
        public uint Nth { get; }

        public bool Added { get; }

        public bool Equals(Key other) => At == other.At && Nth == other.Nth && Added == other.Added;
        public override bool Equals(object? obj) => obj is Key other && Equals(other);
        public override int GetHashCode() => At.GetHashCode() + (int)Nth;
    }
}
