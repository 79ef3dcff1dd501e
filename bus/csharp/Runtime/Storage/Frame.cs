using System;
using System.Buffers.Binary;
using System.Linq;

namespace Coppice.Storage
{
    internal enum FrameKind : byte
    {
        /// <summary>The first frame, which says whose events these are.</summary>
        Owner = (byte)'o',
        Call = (byte)'c',

        /// <summary>Has the head of a request for the oldest Count calls.</summary>
        Begin = (byte)'b',

        /// <summary>Drops the oldest Count calls, and has the new note.</summary>
        Finish = (byte)'f',

        /// <summary>The file now holds all that the other one does. Count is its generation.</summary>
        Seal = (byte)'s',
    }

    /// <summary>
    /// One step in an outbox's file: a CRC-32C of its remainder, the length of its data, its kind, a count, and the
    /// data. The numbers have 32 bits, with the lowest byte first.
    /// </summary>
    internal readonly struct Frame
    {
        public const int HeadBytes = 13;
        private const int LengthAt = 4;
        private const int KindAt = 8;
        private const int CountAt = 9;

        /// <summary>Is ample for a request's head.</summary>
        private const int MaxBeginBytes = 4 << 10;

        private static readonly uint[] CrcTable = Enumerable.Range(0, 256).Select(CrcOfByte).ToArray();

        public Frame(FrameKind kind, byte[] data, int count = 0)
        {
            Kind = kind;
            Data = data;
            Count = count;
        }

        public FrameKind Kind { get; }
        public byte[] Data { get; }
        public int Count { get; }
        public int Size => HeadBytes + Data.Length;

        /// <summary>Returns the frame with which some bytes begin, if it is whole and sound.</summary>
        public static Frame? First(ArraySegment<byte> bytes)
        {
            if (bytes.Count < HeadBytes)
            {
                return null;
            }
            long end = HeadBytes + (long)BinaryPrimitives.ReadUInt32LittleEndian(bytes[LengthAt..]);
            if (end > bytes.Count || Crc(bytes[LengthAt..(int)end]) != BinaryPrimitives.ReadUInt32LittleEndian(bytes))
            {
                return null;
            }
            int count = BinaryPrimitives.ReadInt32LittleEndian(bytes[CountAt..]);
            return new Frame((FrameKind)bytes[KindAt], bytes[HeadBytes..(int)end].ToArray(), count);
        }

        /// <summary>
        /// Says whether a Begin lies anywhere in some bytes. All before one was synced, so a fault there is damage, and
        /// not the torn end of a write.
        /// </summary>
        public static bool HoldsBegin(ArraySegment<byte> bytes)
        {
            for (int i = 0; i + HeadBytes <= bytes.Count; i++)
            {
                ArraySegment<byte> rest = bytes.Slice(i, Math.Min(MaxBeginBytes, bytes.Count - i));
                if (rest[KindAt] == (byte)FrameKind.Begin && First(rest) != null)
                {
                    return true;
                }
            }
            return false;
        }

        public byte[] Encode()
        {
            var bytes = new byte[Size];
            BinaryPrimitives.WriteInt32LittleEndian(bytes.AsSpan(LengthAt), Data.Length);
            bytes[KindAt] = (byte)Kind;
            BinaryPrimitives.WriteInt32LittleEndian(bytes.AsSpan(CountAt), Count);
            Data.CopyTo(bytes, HeadBytes);
            BinaryPrimitives.WriteUInt32LittleEndian(bytes, Crc(new ArraySegment<byte>(bytes)[LengthAt..]));
            return bytes;
        }

        private static uint Crc(ArraySegment<byte> bytes)
        {
            uint crc = uint.MaxValue;
            foreach (byte each in bytes)
            {
                crc = CrcTable[(byte)crc ^ each] ^ (crc >> 8);
            }
            return ~crc;
        }

        private static uint CrcOfByte(int value)
        {
            const uint Castagnoli = 0x82F63B78;
            uint crc = (uint)value;
            for (int bit = 0; bit < 8; bit++)
            {
                crc = (crc >> 1) ^ ((crc & 1) * Castagnoli);
            }
            return crc;
        }
    }
}
