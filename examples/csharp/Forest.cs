using System.Collections.Generic;
using Coppice;
using Coppice.Events;

namespace Island
{
    /// <summary>An engine's instanced mesh, and all the glue that one needs.</summary>
    internal sealed class Forest : IInstanceList
    {
        private readonly List<Instance> _pines;
        private readonly Tracker _tracker;

        public Forest(Level level, Instance[] design)
        {
            _pines = new List<Instance>(design);
            _tracker = level.Track("Foliage", "Pines", design, this, Removal.Swaps);
        }

        public int Count => _pines.Count;

        public Event Fell(int index)
        {
            Remove(index);
            return _tracker.Removed(index);
        }

        public Event Plant(Vec3 at)
        {
            var sapling = new Instance { At = at, Scale = new Scale3(0.3f, 0.3f, 0.3f) };
            Add(sapling);
            return _tracker.Added(sapling);
        }

        public void Add(Instance instance) => _pines.Add(instance);

        public void Set(int index, Instance instance) => _pines[index] = instance;

        public void Remove(int index)
        {
            _pines[index] = _pines[^1];
            _pines.RemoveAt(_pines.Count - 1);
        }
    }
}
