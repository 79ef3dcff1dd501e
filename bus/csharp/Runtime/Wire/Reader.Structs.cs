using System;
using System.Collections.Generic;

namespace Coppice.Wire
{
    // The types that stand for a message or a list of the schema, and are not generated.
    internal sealed partial class Reader
    {
        public const int NanosecondsPerTick = 100;

        public Vec3 Vec3()
        {
            int outer = Open();
            var value = new Vec3(Double(), Double(), Double());
            Close(outer);
            return value;
        }

        public Quat Quat()
        {
            int outer = Open();
            var value = new Quat(Float(), Float(), Float(), Float());
            Close(outer);
            return value;
        }

        public Scale3 Scale3()
        {
            int outer = Open();
            var value = new Scale3(Float(), Float(), Float());
            Close(outer);
            return value;
        }

        public Instance Instance()
        {
            Instance instance = default;
            int outer = Open();
            while (HasMore)
            {
                uint tag = UInt32();
                switch (Split(tag))
                {
                    case (1, WireType.Delimited): instance.At = Vec3(); break;
                    case (2, WireType.Delimited): instance.Rotation = Quat(); break;
                    case (3, WireType.Delimited): instance.Scale = Scale3(); break;
                    case (4, WireType.Delimited): instance.Custom = Floats(Array.Empty<float>()); break;
                    case (5, WireType.Varint): instance.Id = Int32(); break;
                    case (6, WireType.Varint): instance.Animation = Int32(); break;
                    default: Skip(tag); break;
                }
            }
            Close(outer);
            return instance;
        }

        /// <summary>Reads a google.protobuf.Timestamp.</summary>
        public DateTime DateTime()
        {
            long seconds = 0;
            int nanoseconds = 0;
            int outer = Open();
            while (HasMore)
            {
                uint tag = UInt32();
                switch (Split(tag))
                {
                    case (1, WireType.Varint): seconds = Int64(); break;
                    case (2, WireType.Varint): nanoseconds = Int32(); break;
                    default: Skip(tag); break;
                }
            }
            Close(outer);
            try
            {
                DateTime whole = DateTimeOffset.FromUnixTimeSeconds(seconds).UtcDateTime;
                return whole.AddTicks(nanoseconds / NanosecondsPerTick);
            }
            catch (ArgumentOutOfRangeException)
            {
                throw Malformed("a time is out of range");
            }
        }

        public void Entry(Dictionary<string, Value> map) => Entry(map, default, WireType.Delimited, r => r.Value());
        public void Entry(Dictionary<string, double> map) => Entry(map, 0, WireType.Fixed64, r => r.Double());
        public void Entry(Dictionary<string, string> map) => Entry(map, "", WireType.Delimited, r => r.String());

        private void Entry<T>(Dictionary<string, T> map, T value, WireType valueType, Func<Reader, T> readValue)
        {
            string key = "";
            int outer = Open();
            while (HasMore)
            {
                uint tag = UInt32();
                switch (Split(tag))
                {
                    case (1, WireType.Delimited): key = String(); break;
                    case (2, var type) when type == valueType: value = readValue(this); break;
                    default: Skip(tag); break;
                }
            }
            Close(outer);
            map[key] = value;
        }

        /// <summary>Reads a google.protobuf.Value. The service keeps no lists and no objects.</summary>
        private Value Value()
        {
            Value value = default;
            int outer = Open();
            while (HasMore)
            {
                uint tag = UInt32();
                switch (Split(tag))
                {
                    case (2, WireType.Fixed64): value = Double(); break;
                    case (3, WireType.Delimited): value = String(); break;
                    case (4, WireType.Varint): value = Bool(); break;
                    default: Skip(tag); break;
                }
            }
            Close(outer);
            return value;
        }

        private static (uint Field, WireType Type) Split(uint tag) => (tag >> 3, (WireType)(tag & 7));
    }
}
