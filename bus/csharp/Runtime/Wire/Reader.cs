using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.IO;
using System.Text;
using Coppice.Events;

namespace Coppice.Wire
{
    /// <summary>
    /// Reads protobuf. Each method reads the value whose tag has just been read. Lists of numbers must be packed, as
    /// the service writes them.
    /// </summary>
    internal sealed partial class Reader
    {
        /// <summary>
        /// Is more than any event that the service takes, and keeps bad bytes from exhausting the stack.
        /// </summary>
        public const int MaxDepth = 100;

        private readonly byte[] _bytes;
        private int _position;

        // Where the innermost open value ends.
        private int _end;
        private int _depth;

        public Reader(ArraySegment<byte> bytes)
        {
            _bytes = bytes.Array ?? Array.Empty<byte>();
            _position = bytes.Offset;
            _end = bytes.Offset + bytes.Count;
        }

        private bool HasMore => _position < _end;

        public void ReadFields(Message message)
        {
            while (HasMore)
            {
                message.ReadField(this, UInt32());
            }
        }

        public bool Bool() => UInt64() != 0;
        public int Int32() => (int)UInt64();
        public long Int64() => (long)UInt64();
        public uint UInt32() => (uint)UInt64();

        public ulong UInt64()
        {
            ulong value = 0;
            for (int shift = 0; shift < 64; shift += 7)
            {
                byte next = _bytes[Take(1)];
                value |= (ulong)(next & 0x7F) << shift;
                if (next < 0x80)
                {
                    return value;
                }
            }
            throw Malformed("a number has no end");
        }

        public float Float() =>
            BitConverter.Int32BitsToSingle(BinaryPrimitives.ReadInt32LittleEndian(_bytes.AsSpan(Take(sizeof(float)))));

        public double Double() =>
            BitConverter.Int64BitsToDouble(BinaryPrimitives.ReadInt64LittleEndian(_bytes.AsSpan(Take(sizeof(double)))));

        public string String()
        {
            ArraySegment<byte> text = Delimited();
            return Encoding.UTF8.GetString(_bytes, text.Offset, text.Count);
        }

        public byte[] Bytes() => Delimited().ToArray();

        public ArraySegment<byte> Delimited()
        {
            int size = Size();
            return new ArraySegment<byte>(_bytes, Take(size), size);
        }

        public float[] Floats(float[] earlier) => Packed(earlier, reader => reader.Float());
        public double[] Doubles(double[] earlier) => Packed(earlier, reader => reader.Double());
        public int[] Int32s(int[] earlier) => Packed(earlier, reader => reader.Int32());
        public uint[] UInt32s(uint[] earlier) => Packed(earlier, reader => reader.UInt32());
        public ulong[] UInt64s(ulong[] earlier) => Packed(earlier, reader => reader.UInt64());

        public T Message<T>(T message) where T : Message
        {
            int outer = Open();
            ReadFields(message);
            Close(outer);
            return message;
        }

        public void Skip(uint tag)
        {
            switch ((WireType)(tag & 7))
            {
                case var _ when tag >> 3 == 0:
                    throw Malformed("a field has no number");
                case WireType.Varint:
                    UInt64();
                    break;
                case WireType.Fixed64:
                    Take(sizeof(double));
                    break;
                case WireType.Delimited:
                    Delimited();
                    break;
                case WireType.Fixed32:
                    Take(sizeof(float));
                    break;
                default:
                    throw Malformed("a field has an unknown wire type");
            }
        }

        private T[] Packed<T>(T[] earlier, Func<Reader, T> read)
        {
            var values = new List<T>(earlier);
            int outer = Open();
            while (HasMore)
            {
                values.Add(read(this));
            }
            Close(outer);
            return values.ToArray();
        }

        /// <summary>Confines reading to a nested value, and returns what <see cref="Close"/> needs.</summary>
        private int Open()
        {
            if (_depth == MaxDepth)
            {
                throw Malformed("messages nest too deeply");
            }
            int size = Size();
            int outer = _end;
            _end = _position + size;
            _depth++;
            return outer;
        }

        private void Close(int outer)
        {
            if (HasMore)
            {
                throw Malformed("a vector has too many numbers");
            }
            _end = outer;
            _depth--;
        }

        private int Size()
        {
            ulong size = UInt64();
            return size <= (ulong)(_end - _position) ? (int)size : throw Malformed("a value is cut short");
        }

        /// <summary>Passes over some bytes, and returns where they begin.</summary>
        private int Take(int size)
        {
            if (size > _end - _position)
            {
                throw Malformed("a value is cut short");
            }
            _position += size;
            return _position - size;
        }

        private InvalidDataException Malformed(string fault) => new($"malformed protobuf at byte {_position}: {fault}");
    }
}
