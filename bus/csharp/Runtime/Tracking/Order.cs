using System;
using Coppice.Collections;

namespace Coppice.Tracking
{
    /// <summary>
    /// Mirrors where an engine keeps each instance in its list. Instances are known by small numbers, their ids.
    /// </summary>
    /// <remarks>
    /// Ids lie in slots. At first the design's ids lie each in the slot of its own number. Both tables hold how they
    /// differ from that, so a new order of any size costs neither time nor memory.
    /// </remarks>
    internal abstract class Order
    {
        protected const int None = -1;

        private readonly Paged<int> _idIn = new(PageBits.OfInts);
        private readonly Paged<int> _slotOf = new(PageBits.OfInts);

        protected Order(int designed)
        {
            Designed = designed;
            Count = designed;
        }

        public int Count { get; protected set; }

        protected int Designed { get; }

        /// <summary>Returns an order that holds the ids below <paramref name="designed"/>.</summary>
        public static Order Of(Removal removal, int designed) =>
            removal == Removal.Shifts ? new ShiftingOrder(designed) : new SwappingOrder(designed);

        public int IdAt(int index) => (uint)index < Count
            ? IdIn(SlotAt(index))
            : throw new ArgumentOutOfRangeException(nameof(index), $"{index} is no index in a list of {Count}");

        public bool Has(int id) => SlotOf(id) != None;

        /// <summary>Returns where an id is, if it is in the list.</summary>
        public int? IndexOf(int id) => Has(id) ? IndexOfSlot(SlotOf(id)) : null;

        /// <summary>Puts an id that is not in the list at its end.</summary>
        public abstract void Append(int id);

        /// <summary>Takes out an id that is in the list, and closes the gap.</summary>
        public abstract void Remove(int id);

        protected abstract int SlotAt(int index);

        protected abstract int IndexOfSlot(int slot);

        protected int IdIn(int slot) => _idIn.Peek(slot) ^ slot;

        protected int SlotOf(int id) => _slotOf.Peek(id) ^ FirstSlotOf(id);

        protected void Put(int id, int slot)
        {
            _idIn[slot] = id ^ slot;
            _slotOf[id] = slot ^ FirstSlotOf(id);
        }

        protected void Unlist(int id) => _slotOf[id] = None ^ FirstSlotOf(id);

        private int FirstSlotOf(int id) => id < Designed ? id : None;
    }

    /// <summary>Fills a gap with the last id, so slots are indexes. Every method takes constant time.</summary>
    internal sealed class SwappingOrder : Order
    {
        public SwappingOrder(int designed) : base(designed)
        {
        }

        public override void Append(int id)
        {
            Put(id, Count);
            Count++;
        }

        public override void Remove(int id)
        {
            Count--;
            Put(IdIn(Count), SlotOf(id));
            Unlist(id);
        }

        protected override int SlotAt(int index) => index;

        protected override int IndexOfSlot(int slot) => slot;
    }
}
