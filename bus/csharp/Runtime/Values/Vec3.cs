using System;

namespace Coppice
{
    /// <summary>A place, or a velocity or a size.</summary>
    public readonly struct Vec3 : IEquatable<Vec3>
    {
        public Vec3(double x, double y, double z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public double X { get; }
        public double Y { get; }
        public double Z { get; }

        internal bool IsFinite => double.IsFinite(X) && double.IsFinite(Y) && double.IsFinite(Z);

        public static bool operator ==(Vec3 left, Vec3 right) => left.Equals(right);
        public static bool operator !=(Vec3 left, Vec3 right) => !left.Equals(right);
        public bool Equals(Vec3 other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);
        public override bool Equals(object? obj) => obj is Vec3 other && Equals(other);
        public override int GetHashCode() => (int)(Mix(Mix(Mix(0, X), Y), Z) >> 32);
        public override string ToString() => FormattableString.Invariant($"[{X}, {Y}, {Z}]");

        // Places on a grid differ in few bits, which double's own hash doesn't spread.
        private static ulong Mix(ulong hash, double value)
        {
            hash ^= value == 0 || double.IsNaN(value) ? 0 : (ulong)BitConverter.DoubleToInt64Bits(value);
            return (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15;
        }
    }
}
