using System;
using System.Collections.Generic;

namespace Coppice
{
    /// <summary>The parts of an instance that have changed. The others stay null.</summary>
    public struct InstanceChange : IEquatable<InstanceChange>
    {
        /// <summary>Where it has moved to.</summary>
        public Vec3? At { get; set; }
        public Quat? Rotation { get; set; }
        public Scale3? Scale { get; set; }

        /// <summary>All of its custom values, if any of them has changed.</summary>
        public float[]? Custom { get; set; }
        public int? Animation { get; set; }

        /// <summary>The named values that have changed, with <see cref="Value.Null"/> for one that is gone.</summary>
        public IReadOnlyDictionary<string, Value>? Values { get; set; }

        internal readonly bool IsFinite =>
            At?.IsFinite != false && Rotation?.IsFinite != false && Scale?.IsFinite != false &&
            (Custom == null || Array.TrueForAll(Custom, float.IsFinite));

        public static bool operator ==(InstanceChange left, InstanceChange right) => left.Equals(right);
        public static bool operator !=(InstanceChange left, InstanceChange right) => !left.Equals(right);
        public override readonly bool Equals(object? obj) => obj is InstanceChange other && Equals(other);
        public override readonly int GetHashCode() => HashCode.Combine(At, Rotation, Scale);

        public readonly bool Equals(InstanceChange other) =>
            At == other.At && Rotation == other.Rotation && Scale == other.Scale && Animation == other.Animation &&
            Custom.AsSpan().SequenceEqual(other.Custom) && NamedValues.Same(Values, other.Values);

        internal readonly InstanceChange Copy()
        {
            InstanceChange copy = this;
            copy.Custom = (float[]?)Custom?.Clone();
            copy.Values = Values == null ? null : new Dictionary<string, Value>(Values);
            return copy;
        }
    }
}
