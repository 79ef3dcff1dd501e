namespace Coppice.Benchmark
{
    /// <summary>A list that costs nothing, so that the times are the client's alone.</summary>
    internal sealed class CountingList : IInstanceList
    {
        public CountingList(int count)
        {
            Count = count;
        }

        public int Count { get; private set; }

        public void Add(Instance instance) => Count++;

        public void Set(int index, Instance instance)
        {
        }

        public void Remove(int index) => Count--;
    }
}
