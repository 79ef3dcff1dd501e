using System;
using System.Collections.Generic;

namespace Coppice.Tracking
{
    /// <summary>
    /// Finds a component's design instances, whose ids are their positions in the design. It never changes, so a large
    /// one is built on another thread.
    /// </summary>
    internal sealed class DesignIndex
    {
        private const int None = -1;

        private readonly double _tolerance;
        private readonly Vec3[] _places;

        // The instances of one place are a stack, which is known by the id of its first.
        private readonly Dictionary<Vec3, int> _stackAt;
        private readonly Dictionary<int, List<int>> _tallStacks = new();
        private readonly uint[] _nth;
        private readonly Dictionary<int, int> _skinned = new();

        // A hashed grid of the stacks, for a build whose numbers differ a little from the service's.
        private readonly int[] _firstInCell;
        private readonly int[] _nextInCell;

        public DesignIndex(IReadOnlyList<Instance> design, EngineSpace space, double tolerance)
        {
            _tolerance = tolerance;
            _places = new Vec3[design.Count];
            _stackAt = new Dictionary<Vec3, int>(design.Count);
            _nth = new uint[design.Count];
            _firstInCell = new int[design.Count + 1];
            _nextInCell = new int[design.Count];
            Array.Fill(_firstInCell, None);
            for (int id = 0; id < design.Count; id++)
            {
                Instance instance = design[id];
                _places[id] = space.ToCoppice(instance.At);
                Stack(id);
                if (instance.Id is { } skinned)
                {
                    _skinned[skinned] = id;
                }
            }
        }

        public Key KeyOf(int id) => new(_places[id], _nth[id], added: false);

        public bool SharesPlace(int id) => _nth[id] > 0 || _tallStacks.ContainsKey(id);

        public int? WithSkinnedId(int? skinned) =>
            skinned is { } given && _skinned.TryGetValue(given, out int id) ? id : null;

        public int? Find(in Key key) => !key.Added && StackNear(key.At) is { } stack ? Member(stack, key.Nth) : null;

        /// <summary>Returns the stack in the design place nearest to a place, within the tolerance.</summary>
        public int? StackNear(Vec3 place) => _stackAt.TryGetValue(place, out int stack) ? stack : Search(place);

        public int? Member(int stack, uint nth)
        {
            if (nth == 0)
            {
                return stack;
            }
            return _tallStacks.TryGetValue(stack, out var members) && nth < members.Count ? members[(int)nth] : null;
        }

        private void Stack(int id)
        {
            Vec3 place = _places[id];
            if (_stackAt.TryAdd(place, id))
            {
                int cell = Hash(Cell(place.X), Cell(place.Y), Cell(place.Z));
                _nextInCell[id] = _firstInCell[cell];
                _firstInCell[cell] = id;
                return;
            }
            int first = _stackAt[place];
            List<int> members = _tallStacks.GetValueOrDefault(first) ?? new List<int> { first };
            _nth[id] = (uint)members.Count;
            members.Add(id);
            _tallStacks[first] = members;
        }

        // Cells are as wide as the reach across, so it meets at most two along each axis. Among equally near places,
        // the least is taken, as the service does.
        private int? Search(Vec3 place)
        {
            var corner = (X: Cell(place.X - _tolerance), Y: Cell(place.Y - _tolerance), Z: Cell(place.Z - _tolerance));
            var best = (Distance: _tolerance * _tolerance, X: double.MaxValue, Y: 0.0, Z: 0.0);
            int? nearest = null;
            for (int n = 0; n < 8; n++)
            {
                int cell = Hash(corner.X + (n & 1), corner.Y + ((n >> 1) & 1), corner.Z + (n >> 2));
                for (int id = _firstInCell[cell]; id != None; id = _nextInCell[id])
                {
                    Vec3 at = _places[id];
                    double distance = Square(at.X - place.X) + Square(at.Y - place.Y) + Square(at.Z - place.Z);
                    if (distance <= best.Distance && (distance, at.X, at.Y, at.Z).CompareTo(best) < 0)
                    {
                        best = (distance, at.X, at.Y, at.Z);
                        nearest = id;
                    }
                }
            }
            return nearest;
        }

        private static double Square(double value) => value * value;

        private double Cell(double coordinate) => Math.Floor(coordinate / (2 * _tolerance));

        private int Hash(double x, double y, double z) =>
            (int)((uint)new Vec3(x, y, z).GetHashCode() % _firstInCell.Length);
    }
}
