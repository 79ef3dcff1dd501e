using System;

namespace Coppice
{
    /// <summary>A rotation, as a quaternion.</summary>
    public readonly struct Quat : IEquatable<Quat>
    {
        public Quat(float x, float y, float z, float w)
        {
            X = x;
            Y = y;
            Z = z;
            W = w;
        }

        /// <summary>No rotation.</summary>
        public static Quat Identity => new(0, 0, 0, 1);

        public float X { get; }
        public float Y { get; }
        public float Z { get; }
        public float W { get; }

        internal bool IsFinite => float.IsFinite(X) && float.IsFinite(Y) && float.IsFinite(Z) && float.IsFinite(W);

        public static bool operator ==(Quat left, Quat right) => left.Equals(right);
        public static bool operator !=(Quat left, Quat right) => !left.Equals(right);
        public bool Equals(Quat other) => (X, Y, Z, W).Equals((other.X, other.Y, other.Z, other.W));
        public override bool Equals(object? obj) => obj is Quat other && Equals(other);
        public override int GetHashCode() => HashCode.Combine(X, Y, Z, W);
        public override string ToString() => FormattableString.Invariant($"[{X}, {Y}, {Z}, {W}]");
    }
}
