using System;
using Coppice.Collections;

namespace Coppice.Tracking
{
    /// <summary>
    /// Moves all later ids down to close a gap. It leaves a hole where an id was, so an id's index is its slot less the
    /// holes before it. Its methods take logarithmic time, amortised.
    /// </summary>
    internal sealed class ShiftingOrder : Order
    {
        // A Fenwick tree: _holes[n] is how many of the LowBit(n) slots before slot n are holes.
        private Paged<int> _holes = new(PageBits.OfInts);
        private int _slots;

        public ShiftingOrder(int designed) : base(designed)
        {
            _slots = designed;
        }

        public override void Append(int id)
        {
            // Waiting for twice the design's size keeps this out of a level's first load.
            if (_slots > 2 * Math.Max(Count, Designed))
            {
                DropHoles();
            }
            Put(id, _slots);
            _slots++;
            Count++;
            int holes = 0;
            for (int child = 1; child < LowBit(_slots); child *= 2)
            {
                holes += _holes.Peek(_slots - child);
            }
            _holes[_slots] = holes;
        }

        public override void Remove(int id)
        {
            for (int n = SlotOf(id) + 1; n <= _slots; n += LowBit(n))
            {
                _holes[n]++;
            }
            Unlist(id);
            Count--;
        }

        protected override int SlotAt(int index)
        {
            int step = 1;
            while (step <= _slots / 2)
            {
                step *= 2;
            }
            int slot = 0;
            for (; step > 0; step /= 2)
            {
                int filled = step - _holes.Peek(slot + step);
                if (slot + step <= _slots && filled <= index)
                {
                    slot += step;
                    index -= filled;
                }
            }
            return slot;
        }

        protected override int IndexOfSlot(int slot)
        {
            int index = slot;
            for (int n = slot; n > 0; n -= LowBit(n))
            {
                index -= _holes.Peek(n);
            }
            return index;
        }

        private static int LowBit(int n) => n & -n;

        private void DropHoles()
        {
            int filled = 0;
            for (int slot = 0; slot < _slots; slot++)
            {
                int id = IdIn(slot);
                if (SlotOf(id) == slot)
                {
                    Put(id, filled);
                    filled++;
                }
            }
            _slots = filled;
            _holes = new Paged<int>(PageBits.OfInts);
        }
    }
}
