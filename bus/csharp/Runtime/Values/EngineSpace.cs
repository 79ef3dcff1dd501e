namespace Coppice
{
    /// <summary>
    /// An engine's axes and unit of length. It converts to the very numbers that <c>coppice design push</c> gives.
    /// </summary>
    public sealed class EngineSpace
    {
        // Which of the engine's axes Coppice's x, y and z are, and the reverse.
        private readonly (int X, int Y, int Z) _inward;
        private readonly (int X, int Y, int Z) _outward;
        private readonly double _centimetres;

        // -1 where the mapping mirrors, which reverses every rotation.
        private readonly int _turn;

        private EngineSpace((int, int, int) inward, (int, int, int) outward, double centimetres, int turn)
        {
            _inward = inward;
            _outward = outward;
            _centimetres = centimetres;
            _turn = turn;
        }

        /// <summary>Coppice's own: centimetres, z up, left-handed.</summary>
        public static EngineSpace Unreal { get; } = new((0, 1, 2), (0, 1, 2), centimetres: 1, turn: 1);

        /// <summary>Metres, y up, left-handed, as with <c>--unit m --up y --handed left</c>.</summary>
        public static EngineSpace Unity { get; } = new((2, 0, 1), (1, 2, 0), centimetres: 100, turn: 1);

        /// <summary>Metres, y up, right-handed, as with <c>--unit m --up y</c>.</summary>
        public static EngineSpace Godot { get; } = new((0, 2, 1), (0, 2, 1), centimetres: 100, turn: -1);

        /// <summary>Converts a length.</summary>
        public double ToCoppice(double length) => length * _centimetres;

        /// <summary>Converts a place or a velocity.</summary>
        public Vec3 ToCoppice(Vec3 place)
        {
            Vec3 v = Pick(_inward, place.X, place.Y, place.Z);
            return new Vec3(Unsigned(ToCoppice(v.X)), Unsigned(ToCoppice(v.Y)), Unsigned(ToCoppice(v.Z)));
        }

        public Quat ToCoppice(Quat rotation) => Turn(_inward, rotation);
        public Scale3 ToCoppice(Scale3 scale) => Reorder(_inward, scale);

        /// <summary>Converts a length.</summary>
        public double FromCoppice(double length) => length / _centimetres;

        /// <summary>Converts a place or a velocity.</summary>
        public Vec3 FromCoppice(Vec3 place) =>
            Pick(_outward, FromCoppice(place.X), FromCoppice(place.Y), FromCoppice(place.Z));

        public Quat FromCoppice(Quat rotation) => Turn(_outward, rotation);
        public Scale3 FromCoppice(Scale3 scale) => Reorder(_outward, scale);

        internal Vec3? ToCoppice(Vec3? place) => place is { } given ? ToCoppice(given) : null;
        internal Quat? ToCoppice(Quat? rotation) => rotation is { } given ? ToCoppice(given) : null;
        internal Scale3? ToCoppice(Scale3? scale) => scale is { } given ? ToCoppice(given) : null;
        internal Vec3? FromCoppice(Vec3? place) => place is { } given ? FromCoppice(given) : null;
        internal Quat? FromCoppice(Quat? rotation) => rotation is { } given ? FromCoppice(given) : null;
        internal Scale3? FromCoppice(Scale3? scale) => scale is { } given ? FromCoppice(given) : null;

        internal Instance ToCoppice(Instance instance)
        {
            instance.At = ToCoppice(instance.At);
            instance.Rotation = ToCoppice(instance.Rotation);
            instance.Scale = ToCoppice(instance.Scale);
            return instance;
        }

        internal InstanceChange ToCoppice(InstanceChange change)
        {
            change.At = ToCoppice(change.At);
            change.Rotation = ToCoppice(change.Rotation);
            change.Scale = ToCoppice(change.Scale);
            return change;
        }

        internal Instance FromCoppice(Instance instance)
        {
            instance.At = FromCoppice(instance.At);
            instance.Rotation = FromCoppice(instance.Rotation);
            instance.Scale = FromCoppice(instance.Scale);
            return instance;
        }

        /// <summary>
        /// Converts the rotation of a shape, which has doubles. A malformed one is left to be refused.
        /// </summary>
        internal double[] ShapeRotationToCoppice(double[] rotation)
        {
            if (rotation.Length != 4)
            {
                return rotation;
            }
            Vec3 axis = TurnAxis(_inward, rotation[0], rotation[1], rotation[2]);
            return new[] { axis.X, axis.Y, axis.Z, rotation[3] };
        }

        private Quat Turn((int, int, int) axes, Quat rotation)
        {
            Vec3 axis = TurnAxis(axes, rotation.X, rotation.Y, rotation.Z);
            return new Quat((float)axis.X, (float)axis.Y, (float)axis.Z, rotation.W);
        }

        private Vec3 TurnAxis((int, int, int) axes, double x, double y, double z) =>
            Pick(axes, Unsigned(_turn * x), Unsigned(_turn * y), Unsigned(_turn * z));

        private static Scale3 Reorder((int, int, int) axes, Scale3 scale)
        {
            Vec3 v = Pick(axes, scale.X, scale.Y, scale.Z);
            return new Scale3((float)v.X, (float)v.Y, (float)v.Z);
        }

        private static Vec3 Pick((int X, int Y, int Z) axes, double x, double y, double z)
        {
            double Along(int axis) => axis switch { 0 => x, 1 => y, _ => z };
            return new Vec3(Along(axes.X), Along(axes.Y), Along(axes.Z));
        }

        // A negative zero would change a design's hash.
        private static double Unsigned(double value) => value == 0 ? 0 : value;
    }
}
