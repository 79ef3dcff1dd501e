using System;
using System.Collections.Generic;
using System.Linq;

namespace Coppice.Wire
{
    // The types that stand for a message or a list of the schema, and are not generated.
    internal sealed partial class Writer
    {
        public void Vec3(int field, Vec3 value)
        {
            Head(field, 3 * sizeof(double));
            Fixed(value.X);
            Fixed(value.Y);
            Fixed(value.Z);
        }

        public void Quat(int field, Quat value)
        {
            Head(field, 4 * sizeof(float));
            Fixed(value.X);
            Fixed(value.Y);
            Fixed(value.Z);
            Fixed(value.W);
        }

        public void Scale3(int field, Scale3 value)
        {
            Head(field, 3 * sizeof(float));
            Fixed(value.X);
            Fixed(value.Y);
            Fixed(value.Z);
        }

        public void Instance(int field, in Instance instance)
        {
            int start = Begin(field);
            InstanceFields(instance);
            End(start);
        }

        public void InstanceFields(in Instance instance)
        {
            Vec3(1, instance.At);
            if (instance.Rotation is { } rotation)
            {
                Quat(2, rotation);
            }
            if (instance.Scale is { } scale)
            {
                Scale3(3, scale);
            }
            if (instance.Custom is { Length: > 0 })
            {
                Floats(4, instance.Custom);
            }
            if (instance.Id is { } id)
            {
                Int32(5, id);
            }
            if (instance.Animation is { } animation)
            {
                Int32(6, animation);
            }
        }

        /// <summary>Writes a google.protobuf.Timestamp.</summary>
        public void DateTime(int field, DateTime time)
        {
            long ticks = (time.ToUniversalTime() - System.DateTime.UnixEpoch).Ticks;
            long seconds = Math.DivRem(ticks, TimeSpan.TicksPerSecond, out long rest);
            int start = Begin(field);
            Int64(1, rest < 0 ? seconds - 1 : seconds);
            Int64(2, (rest < 0 ? rest + TimeSpan.TicksPerSecond : rest) * Reader.NanosecondsPerTick);
            End(start);
        }

        public void Map(int field, Dictionary<string, Value> map) => Map(field, map, Value);
        public void Map(int field, Dictionary<string, double> map) => Map(field, map, Double);
        public void Map(int field, Dictionary<string, string> map) => Map(field, map, String);

        // In the order of the keys, so that equal maps give equal bytes.
        private void Map<T>(int field, Dictionary<string, T> map, Action<int, T> writeValue)
        {
            foreach (var (key, value) in map.OrderBy(entry => entry.Key, StringComparer.Ordinal))
            {
                int start = Begin(field);
                String(1, key);
                writeValue(2, value);
                End(start);
            }
        }

        /// <summary>Writes a google.protobuf.Value.</summary>
        private void Value(int field, Value value)
        {
            int start = Begin(field);
            switch (value)
            {
                case { Number: { } number }:
                    Double(2, number);
                    break;
                case { Text: { } text }:
                    String(3, text);
                    break;
                case { Boolean: { } boolean }:
                    Bool(4, boolean);
                    break;
                default:
                    Int32(1, 0);
                    break;
            }
            End(start);
        }
    }
}
