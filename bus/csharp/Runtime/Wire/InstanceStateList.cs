using System;
using System.Collections;
using System.Collections.Generic;
using Coppice.Collections;
using Coppice.Wire;

namespace Coppice.Events
{
    /// <summary>
    /// The instances of a state. They stay encoded, and each read decodes a new copy: as objects, the millions that a
    /// state can hold would have the garbage collector stop the game.
    /// </summary>
    public sealed class InstanceStateList : IReadOnlyList<InstanceState>
    {
        private readonly Paged<ArraySegment<byte>> _encoded = new();

        public int Count => _encoded.Count;

        public InstanceState this[int index] => (uint)index < Count
            ? Message.Parse(new InstanceState(), _encoded[index])
            : throw new ArgumentOutOfRangeException(nameof(index));

        /// <summary>Appends a copy.</summary>
        public void Add(InstanceState instance) => _encoded.Add(instance.ToByteArray());

        public IEnumerator<InstanceState> GetEnumerator()
        {
            for (int i = 0; i < Count; i++)
            {
                yield return this[i];
            }
        }

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        internal void Add(ArraySegment<byte> encoded) => _encoded.Add(encoded);

        internal void AddRange(InstanceStateList others)
        {
            for (int i = 0; i < others.Count; i++)
            {
                _encoded.Add(others._encoded[i]);
            }
        }

        internal void Write(Writer writer, int field)
        {
            for (int i = 0; i < Count; i++)
            {
                writer.Bytes(field, _encoded[i]);
            }
        }
    }
}
