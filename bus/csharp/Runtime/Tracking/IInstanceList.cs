namespace Coppice
{
    /// <summary>
    /// The game's side of a <see cref="Tracker"/>: one component's instances in the engine. Its methods must not call
    /// the tracker, or write to the array that an instance holds.
    /// </summary>
    public interface IInstanceList
    {
        /// <summary>Puts an instance at the end.</summary>
        void Add(Instance instance);

        /// <summary>Replaces the whole of an instance.</summary>
        void Set(int index, Instance instance);

        /// <summary>Takes an instance out, and closes the gap as its <see cref="Removal"/> says.</summary>
        void Remove(int index);
    }

    /// <summary>How an engine's list closes the gap that a removal leaves.</summary>
    public enum Removal
    {
        /// <summary>The last instance takes its index.</summary>
        Swaps,

        /// <summary>All later instances move down, as in <c>List.RemoveAt</c>.</summary>
        Shifts,
    }
}
