using System;
using System.Text;
using Coppice.Events;

namespace Coppice.Wire
{
    /// <summary>Writes protobuf into a buffer that grows. Each method takes a field's number and its value.</summary>
    internal sealed partial class Writer
    {
        private static readonly UTF8Encoding Utf8 = new(false, throwOnInvalidBytes: true);

        private byte[] _buffer = new byte[256];
        private int _depth;

        public int Length { get; private set; }

        public ArraySegment<byte> Written => new(_buffer, 0, Length);

        public void Clear()
        {
            Length = 0;
            _depth = 0;
        }

        public void Bool(int field, bool value) => UInt64(field, value ? 1UL : 0);
        public void Int32(int field, int value) => Int64(field, value);
        public void Int64(int field, long value) => UInt64(field, (ulong)value);
        public void UInt32(int field, uint value) => UInt64(field, value);

        public void UInt64(int field, ulong value)
        {
            Tag(field, WireType.Varint);
            Varint(value);
        }

        public void Float(int field, float value)
        {
            Tag(field, WireType.Fixed32);
            Fixed(value);
        }

        public void Double(int field, double value)
        {
            Tag(field, WireType.Fixed64);
            Fixed(value);
        }

        public void String(int field, string value)
        {
            int size;
            try
            {
                size = Utf8.GetByteCount(value);
            }
            catch (EncoderFallbackException cause)
            {
                throw new CoppiceException(ErrorCode.Invalid, "a text holds half of a surrogate pair; mend it", cause);
            }
            Head(field, size);
            int start = Extend(size);
            Utf8.GetBytes(value, 0, value.Length, _buffer, start);
        }

        public void Bytes(int field, ArraySegment<byte> value)
        {
            Head(field, value.Count);
            Raw(value);
        }

        /// <summary>Appends bytes that are encoded already.</summary>
        public void Raw(ArraySegment<byte> bytes)
        {
            int start = Extend(bytes.Count);
            Buffer.BlockCopy(bytes.Array, bytes.Offset, _buffer, start, bytes.Count);
        }

        public void Floats(int field, float[] values)
        {
            Head(field, values.Length * sizeof(float));
            foreach (float value in values)
            {
                Fixed(value);
            }
        }

        public void Doubles(int field, double[] values)
        {
            Head(field, values.Length * sizeof(double));
            foreach (double value in values)
            {
                Fixed(value);
            }
        }

        public void Int32s(int field, int[] values) => Varints(field, Array.ConvertAll(values, value => (ulong)value));
        public void UInt32s(int field, uint[] values) =>
            Varints(field, Array.ConvertAll(values, value => (ulong)value));
        public void UInt64s(int field, ulong[] values) => Varints(field, values);

        public void Message(int field, Message message)
        {
            int start = Begin(field);
            message.Write(this);
            End(start);
        }

        private void Varints(int field, ulong[] values)
        {
            int start = Begin(field);
            foreach (ulong value in values)
            {
                Varint(value);
            }
            End(start);
        }

        // A nested value is written before its length is known. Begin leaves one byte for that, which nearly always is
        // enough. If it isn't, End moves the value along.
        private int Begin(int field)
        {
            if (_depth == Reader.MaxDepth)
            {
                throw new CoppiceException(
                    ErrorCode.Invalid, $"messages nest over {_depth} deep; does one hold itself?");
            }
            _depth++;
            Head(field, 0);
            return Length;
        }

        private void End(int start)
        {
            _depth--;
            int size = Length - start;
            int further = 0;
            for (int rest = size >> 7; rest > 0; rest >>= 7)
            {
                further++;
            }
            if (further > 0)
            {
                Extend(further);
                Buffer.BlockCopy(_buffer, start, _buffer, start + further, size);
            }
            Length = start - 1;
            Varint((ulong)size);
            Length += size;
        }

        private void Head(int field, int size)
        {
            Tag(field, WireType.Delimited);
            Varint((ulong)size);
        }

        private void Tag(int field, WireType type) => Varint(((ulong)field << 3) | (uint)type);

        private void Varint(ulong value)
        {
            for (; value >= 0x80; value >>= 7)
            {
                Byte((byte)(value | 0x80));
            }
            Byte((byte)value);
        }

        private void Byte(byte value)
        {
            int at = Extend(1);
            _buffer[at] = value;
        }

        private void Fixed(float value) => Fixed(BitConverter.SingleToInt32Bits(value), sizeof(float));

        private void Fixed(double value) => Fixed(BitConverter.DoubleToInt64Bits(value), sizeof(double));

        // BinaryPrimitives would need a span, which is slow on Mono.
        private void Fixed(long bits, int size)
        {
            for (int at = Extend(size); at < Length; at++)
            {
                _buffer[at] = (byte)bits;
                bits >>= 8;
            }
        }

        /// <summary>Adds room at the end, and returns where it begins.</summary>
        private int Extend(int size)
        {
            int start = Length;
            Length += size;
            if (Length > _buffer.Length)
            {
                Array.Resize(ref _buffer, Math.Max(Length, 2 * _buffer.Length));
            }
            return start;
        }
    }
}
