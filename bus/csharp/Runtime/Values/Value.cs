using System;
using System.Globalization;

namespace Coppice
{
    /// <summary>A named value: a number, a text or a boolean, each of which converts to it.</summary>
    public readonly struct Value : IEquatable<Value>
    {
        private Value(double? number, string? text, bool? boolean)
        {
            Number = number;
            Text = text;
            Boolean = boolean;
        }

        /// <summary>No value. In a change, it deletes the one of that name.</summary>
        public static Value Null => default;

        public double? Number { get; }
        public string? Text { get; }
        public bool? Boolean { get; }
        public bool IsNull => Equals(Null);

        public static implicit operator Value(double number) => new(number, null, null);
        public static implicit operator Value(string? text) => new(null, text, null);
        public static implicit operator Value(bool boolean) => new(null, null, boolean);

        public static bool operator ==(Value left, Value right) => left.Equals(right);
        public static bool operator !=(Value left, Value right) => !left.Equals(right);
        public bool Equals(Value other) =>
            Number.Equals(other.Number) && Text == other.Text && Boolean == other.Boolean;
        public override bool Equals(object? obj) => obj is Value other && Equals(other);
        public override int GetHashCode() => HashCode.Combine(Number, Text, Boolean);

        public override string ToString() =>
            Text ?? Number?.ToString(CultureInfo.InvariantCulture) ?? Boolean?.ToString() ?? "null";
    }
}
