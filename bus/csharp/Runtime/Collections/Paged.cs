using System;

namespace Coppice.Collections
{
    /// <summary>
    /// An array without an end, all of whose elements begin as the default. It is for what can grow large on the game
    /// thread: it grows a page at a time and so never copies much, and its full pages are large objects, which the
    /// garbage collector doesn't copy either.
    /// </summary>
    internal sealed class Paged<T> where T : struct
    {
        /// <summary>Pages of 8,192 elements are large objects from 11 bytes an element.</summary>
        private const int UsualPageBits = 13;

        private readonly int _pageBits;
        private T[]?[] _pages = Array.Empty<T[]?>();

        public Paged(int pageBits = UsualPageBits)
        {
            _pageBits = pageBits;
        }

        /// <summary>How many elements <see cref="Add"/> has put at the start.</summary>
        public int Count { get; private set; }

        /// <summary>The reference is good until a higher index is first used.</summary>
        public ref T this[int index]
        {
            get
            {
                int number = index >> _pageBits;
                int offset = index & ((1 << _pageBits) - 1);
                T[]? page = number < _pages.Length ? _pages[number] : null;
                if (page == null || offset >= page.Length)
                {
                    page = Grow(number, offset);
                }
                return ref page[offset];
            }
        }

        /// <summary>Reads an element without making room for it.</summary>
        public T Peek(int index)
        {
            int number = index >> _pageBits;
            int offset = index & ((1 << _pageBits) - 1);
            T[]? page = number < _pages.Length ? _pages[number] : null;
            return page != null && offset < page.Length ? page[offset] : default;
        }

        public void Add(in T element)
        {
            this[Count] = element;
            Count++;
        }

        private T[] Grow(int number, int offset)
        {
            if (number >= _pages.Length)
            {
                Array.Resize(ref _pages, 2 * number + 1);
            }
            // The first page starts small, since most lists stay so.
            int full = 1 << _pageBits;
            Array.Resize(ref _pages[number], number == 0 ? Math.Min(2 * offset + 2, full) : full);
            return _pages[number]!;
        }
    }

    internal static class PageBits
    {
        /// <summary>128 KiB of ints.</summary>
        public const int OfInts = 15;

        /// <summary>For structs that hold an instance or two.</summary>
        public const int OfInstances = 10;
    }
}
