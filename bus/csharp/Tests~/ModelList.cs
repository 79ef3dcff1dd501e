using System.Collections.Generic;

namespace Coppice.Tests
{
    internal sealed class ModelList : IInstanceList
    {
        private readonly Removal _removal;

        public ModelList(Removal removal, IEnumerable<Instance> design)
        {
            _removal = removal;
            Instances = new List<Instance>(design);
        }

        public List<Instance> Instances { get; }

        public void Add(Instance instance) => Instances.Add(instance);

        public void Set(int index, Instance instance) => Instances[index] = instance;

        public void Remove(int index)
        {
            int last = Instances.Count - 1;
            if (_removal == Removal.Swaps)
            {
                Instances[index] = Instances[last];
            }
            Instances.RemoveAt(_removal == Removal.Swaps ? last : index);
        }
    }
}
