using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Collections;
using Coppice.Tracking;

namespace Coppice.Tests
{
    /// <summary>Holds each data structure to a plain model.</summary>
    internal static class StructureTests
    {
        public static Action[] All => new Action[] { OrdersMirrorAList, AnIdMapIsADictionary, TheNearestPlaceIsFound };

        private static void OrdersMirrorAList()
        {
            var random = new Random(3);
            for (int round = 0; round < 60; round++)
            {
                Removal removal = round % 2 == 0 ? Removal.Swaps : Removal.Shifts;
                var model = new ModelList(removal, Enumerable.Range(0, round).Select(id => new Instance { Id = id }));
                var order = Order.Of(removal, round);
                for (int step = 0; step < 600; step++)
                {
                    int id = random.Next(80);
                    int index = model.Instances.FindIndex(instance => instance.Id == id);
                    Expect.Equal(order.IndexOf(id) ?? -1, index);
                    if (index < 0)
                    {
                        order.Append(id);
                        model.Add(new Instance { Id = id });
                        continue;
                    }
                    Expect.Equal(order.IdAt(index), id);
                    order.Remove(id);
                    model.Remove(index);
                }
                Expect.Throws<ArgumentOutOfRangeException>(() => order.IdAt(model.Instances.Count), "no index");
            }
        }

        private static void AnIdMapIsADictionary()
        {
            var random = new Random(4);
            var map = new IdMap<Vec3>();
            var model = new Dictionary<Vec3, int>();
            for (int step = 0; step < 120_000; step++)
            {
                var key = new Vec3(random.Next(300), random.Next(300), step % 2 == 0 ? 0.0 : -0.0);
                Expect.True(map.Find(key) == (model.TryGetValue(key, out int id) ? id : null), "the ids are the same");
                if (random.Next(4) == 0)
                {
                    map.Remove(key);
                    model.Remove(key);
                }
                else
                {
                    map.Set(key, step);
                    model[key] = step;
                }
            }
            Expect.Equal(map.Count, model.Count);
        }

        private static void TheNearestPlaceIsFound()
        {
            const double Tolerance = 1.5;
            var random = new Random(5);
            Vec3 Place(double grain) =>
                new(random.Next(-9, 9) * grain, random.Next(-9, 9) * grain, random.Next(-2, 2) * grain);

            Instance[] design = Enumerable.Range(0, 150).Select(_ => new Instance { At = Place(1) }).ToArray();
            var index = new DesignIndex(design, EngineSpace.Unreal, Tolerance);
            for (int round = 0; round < 2000; round++)
            {
                Vec3 at = Place(0.5 + round % 3 * 0.25);
                uint nth = (uint)(round % 2);
                double Distance(Vec3 to) =>
                    Math.Pow(to.X - at.X, 2) + Math.Pow(to.Y - at.Y, 2) + Math.Pow(to.Z - at.Z, 2);

                Vec3[] near = design.Select(instance => instance.At)
                    .Where(place => Distance(place) <= Tolerance * Tolerance)
                    .OrderBy(place => (Distance(place), place.X, place.Y, place.Z)).ToArray();
                int? want = Enumerable.Range(0, design.Length).Where(id => near.Length > 0 && design[id].At == near[0])
                    .Cast<int?>().ElementAtOrDefault((int)nth);
                Expect.Equal(index.Find(new Key(at, nth, added: false)), want);
            }
        }
    }
}
