using System;

namespace Coppice
{
    /// <summary>A factor along each axis.</summary>
    public readonly struct Scale3 : IEquatable<Scale3>
    {
        public Scale3(float x, float y, float z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        /// <summary>The size at which a mesh was made.</summary>
        public static Scale3 One => new(1, 1, 1);

        public float X { get; }
        public float Y { get; }
        public float Z { get; }

        internal bool IsFinite => float.IsFinite(X) && float.IsFinite(Y) && float.IsFinite(Z);

        public static bool operator ==(Scale3 left, Scale3 right) => left.Equals(right);
        public static bool operator !=(Scale3 left, Scale3 right) => !left.Equals(right);
        public bool Equals(Scale3 other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);
        public override bool Equals(object? obj) => obj is Scale3 other && Equals(other);
        public override int GetHashCode() => HashCode.Combine(X, Y, Z);
        public override string ToString() => FormattableString.Invariant($"[{X}, {Y}, {Z}]");
    }
}
