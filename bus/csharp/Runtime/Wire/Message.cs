using System;
using Coppice.Wire;

namespace Coppice.Events
{
    /// <summary>A message of the schema. Fields that this version doesn't know are skipped.</summary>
    public abstract class Message
    {
        private protected Message()
        {
        }

        /// <summary>Encodes the message as protobuf.</summary>
        public byte[] ToByteArray()
        {
            var writer = new Writer();
            Write(writer);
            return writer.Written.ToArray();
        }

        /// <summary>
        /// Sets the fields that some protobuf gives, and appends to lists. The bytes must not change later.
        /// </summary>
        /// <exception cref="System.IO.InvalidDataException">The bytes are no such message.</exception>
        public void MergeFrom(ArraySegment<byte> bytes) => new Reader(bytes).ReadFields(this);

        internal abstract void Write(Writer writer);

        internal abstract void ReadField(Reader reader, uint tag);

        /// <summary>For an event or its body: what is wrong with a field by the schema's options, or null.</summary>
        internal virtual string? FieldFault() => null;

        internal static T Parse<T>(T empty, ArraySegment<byte> bytes) where T : Message
        {
            empty.MergeFrom(bytes);
            return empty;
        }
    }
}
