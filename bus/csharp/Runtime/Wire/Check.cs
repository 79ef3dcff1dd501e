using System;
using System.Collections.Generic;
using System.Text;

namespace Coppice.Wire
{
    /// <summary>
    /// The checks of single fields. Each returns the fault, or null. The service checks all the rest.
    /// </summary>
    internal static class Check
    {
        public static string? Unset(string field, bool isSet) =>
            isSet ? $"{field}: is set by the service; leave it out" : null;

        public static string? Given(string field, bool isSet) => isSet ? null : $"{field}: is missing";

        public static string? Name(string field, string? name, bool needed)
        {
            if (string.IsNullOrEmpty(name))
            {
                return Given(field, !needed);
            }
            foreach (char letter in name)
            {
                if (char.IsControl(letter))
                {
                    return $"{field}: holds a control character; leave it out";
                }
            }
            return Exceeds(name, Limits.NameBytes) ? $"{field}: a name has at most {Limits.NameBytes} bytes" : null;
        }

        /// <summary>Lets NaN and infinity pass: in play they cost only their own event (I12).</summary>
        public static string? Place(string field, Vec3? place, bool needed)
        {
            if (place is not { } at)
            {
                return Given(field, !needed);
            }
            static bool IsBeyond(double value) => Math.Abs(value) > Limits.Coordinate && !double.IsInfinity(value);
            bool isBeyond = IsBeyond(at.X) || IsBeyond(at.Y) || IsBeyond(at.Z);
            return isBeyond ? $"{field}: {at} is beyond ±{Limits.Coordinate:G3} cm" : null;
        }

        public static string? Rotation(Quat? rotation) =>
            rotation == default(Quat) ? "rotation: is all zeros; no rotation is Quat.Identity" : null;

        public static string? Values(Dictionary<string, Value>? values)
        {
            if (values == null)
            {
                return null;
            }
            foreach (var (name, value) in values)
            {
                string? fault = Name("values", name, needed: true);
                if (fault != null)
                {
                    return fault;
                }
                if (value.Text != null && Exceeds(value.Text, Limits.ValueBytes))
                {
                    return $"values.{name}: a text has at most {Limits.ValueBytes} bytes";
                }
            }
            return null;
        }

        // No UTF-16 unit takes more than three bytes, so most texts need no counting.
        private static bool Exceeds(string text, int bytes) =>
            text.Length * 3 > bytes && Encoding.UTF8.GetByteCount(text) > bytes;
    }
}
