using System;
using System.Linq;
using Coppice;
using Coppice.Events;

namespace Island
{
    /// <summary>The island as its designer made it: a row of square cells along x, in metres and with y up.</summary>
    internal static class Map
    {
        public const int Cells = 4;
        public const double CellSize = 50;
        public const int ChestCell = 1;
        public const int ChestGold = 20;

        public static EngineSpace Space => EngineSpace.Unity;
        public static Vec3 CartStart => new(90, 0, 25);

        public static string NameOf(int cell) => $"Island_{cell}";

        public static int CellAt(double x) => Math.Clamp((int)(x / CellSize), 0, Cells - 1);

        public static Instance[] Pines(int cell) => Enumerable.Range(0, 100)
            .Select(i => new Instance { At = new Vec3(cell * CellSize + 2.5 + i % 10 * 5, 0, 2.5 + i / 10 * 5) })
            .ToArray();

        /// <summary>
        /// A real game pushes its design when it is built. This one's first server does, which takes control.
        /// </summary>
        public static void PushIfNew(Client client, TimeSpan patience)
        {
            State state = client.ReadState(new StateRequest { Players = { "nobody" } }).Wait(patience);
            if (state.GameRecords.Exists(record => record.Key == "island"))
            {
                return;
            }
            for (int cell = 0; cell < Cells; cell++)
            {
                client.PushDesign(NameOf(cell), DesignOf(cell)).Wait(patience);
            }
            var rules =
                new Rules { ResetClock = Clock.RealTime, Instances = new InstanceSettings { RegrowAfter = 20 } };
            client.Submit(new Event { RulesSet = rules }).Wait(patience);
            client.Send(new Event { GameRecordSet = new GameRecord { Key = "island", Data = new byte[] { 1 } } });
        }

        private static Design DesignOf(int cell)
        {
            var builder = new DesignBuilder(Space).AddComponent("Foliage", "Pines", "SM_Pine", Pines(cell));
            builder.SetBounds(new Vec3(cell * CellSize, -10, 0), new Vec3((cell + 1) * CellSize, 50, CellSize));
            if (cell == ChestCell)
            {
                builder.AddActor(
                    new Actor { Name = "Chest", At = new Vec3(75, 0, 30), Values = { ["gold"] = ChestGold } });
                builder.AddActor(new Actor { Name = "Cart", Class = "Cart", At = CartStart });
            }
            Design design = builder.Build();
            design.Map = "Island";
            return design;
        }
    }
}
