using System;
using Coppice.Events;

namespace Coppice.Tests
{
    /// <summary>
    /// bus/conformance holds the conversions to <c>coppice design push</c>. These hold them to geometry.
    /// </summary>
    internal static class SpaceTests
    {
        public static Action[] All => new Action[] { ATurnedPointIsTheSameInEitherSpace, ShapesAreConverted };

        private static void ATurnedPointIsTheSameInEitherSpace()
        {
            // A third of a turn, whose numbers are exact.
            var rotation = new Quat(0.5f, -0.5f, 0.5f, 0.5f);
            var scale = new Scale3(2, 4, 8);
            var point = new Vec3(1, 3, 5);
            foreach (EngineSpace space in new[] { EngineSpace.Unreal, EngineSpace.Unity, EngineSpace.Godot })
            {
                Vec3 inCoppice = Transform(space.ToCoppice(point), space.ToCoppice(scale), space.ToCoppice(rotation));
                Expect.Equal(space.FromCoppice(inCoppice), Transform(point, scale, rotation));
                Expect.Equal(space.FromCoppice(space.ToCoppice(rotation)), rotation);
                Expect.Equal(space.FromCoppice(space.ToCoppice(scale)), scale);
            }
        }

        private static void ShapesAreConverted()
        {
            var box =
                new Box { Center = new Vec3(1, 2, 3), Extent = new Vec3(4, 5, 6), Rotation = new[] { 0, 0.6, 0, 0.8 } };
            var hull = new Hull { Points = new double[] { 1, 2, 3 } };
            Design design = new DesignBuilder(EngineSpace.Godot)
                .AddArea(new Area { Shapes = { new Shape { Box = box } } })
                .AddTrigger(new Trigger { Radius = 2, Shapes = { new Shape { Hull = hull } } })
                .SetBounds(new Vec3(-1, -2, -3), new Vec3(1, 2, 3))
                .Build();
            Expect.Equal(design.Bounds!.Min, new Vec3(-100, -300, -200));
            Box converted = design.Areas[0].Shapes[0].Box!;
            Expect.Equal((converted.Center, converted.Extent), (new Vec3(100, 300, 200), new Vec3(400, 600, 500)));
            Expect.Same(converted.Rotation, new[] { 0, 0, -0.6, 0.8 });
            Expect.Equal(design.Triggers[0].Radius, 200);
            Expect.Same(design.Triggers[0].Shapes[0].Hull!.Points, new double[] { 100, 300, 200 });
            Expect.Equal(box.Center, new Vec3(1, 2, 3));
        }

        private static Vec3 Transform(Vec3 point, Scale3 scale, Quat q)
        {
            static Vec3 Cross(Vec3 a, Vec3 b) =>
                new(a.Y * b.Z - a.Z * b.Y, a.Z * b.X - a.X * b.Z, a.X * b.Y - a.Y * b.X);

            var v = new Vec3(point.X * scale.X, point.Y * scale.Y, point.Z * scale.Z);
            var axis = new Vec3(q.X, q.Y, q.Z);
            Vec3 t = Cross(axis, v);
            Vec3 u = Cross(axis, t);
            return new Vec3(v.X + 2 * (q.W * t.X + u.X), v.Y + 2 * (q.W * t.Y + u.Y), v.Z + 2 * (q.W * t.Z + u.Z));
        }
    }
}
