using System;
using System.Globalization;
using System.Linq;
using Coppice.Events;

namespace Coppice.Tests
{
    /// <summary>
    /// Tests against a real service, of what bus/conformance can't stage: play between any two steps of a restore, and
    /// a game that throws. COPPICE_SEEDS asks for more runs.
    /// </summary>
    internal sealed class RaceTests
    {
        private static readonly int Seeds =
            int.Parse(Environment.GetEnvironmentVariable("COPPICE_SEEDS") ?? "12", CultureInfo.InvariantCulture);

        private readonly string _server;

        public RaceTests(string server)
        {
            _server = server;
        }

        public Action[] All => new Action[] { RacingShardsEndLikeAFreshLoad, ALoadOutlastsAGameThatThrows };

        private ClientOptions Options(string world, string shard) =>
            new() { Servers = _server, World = world, Shard = shard };

        private static Receipt Write(Client client, Event report) => client.Submit(report).Wait(Expect.Patience);

        /// <summary>Makes a new world, and returns its name.</summary>
        private string NewWorld(Instance[] design, Mode mode, out Client admin)
        {
            string world = Guid.NewGuid().ToString("N");
            admin = Client.Open(Options(world, "admin"));
            var builder = new DesignBuilder(EngineSpace.Unreal).AddComponent("Foliage", "Pines", "Pine", design);
            admin.PushDesign("Forest", builder.Build()).Wait(Expect.Patience);
            var settings = new InstanceSettings { Mode = mode, RegrowAfter = 10 };
            Write(admin, new Event { RulesSet = new Rules { Instances = settings } });
            return world;
        }

        private void RacingShardsEndLikeAFreshLoad()
        {
            for (int seed = 0; seed < Seeds; seed++)
            {
                try
                {
                    Race(new Random(seed));
                }
                catch (InvalidOperationException failure)
                {
                    throw new InvalidOperationException($"with seed {seed}", failure);
                }
            }
        }

        private void Race(Random random)
        {
            bool isSkinned = random.Next(3) == 0;
            Instance[] design = Enumerable.Range(0, random.Next(1, 9))
                .Select(i => new Instance
                {
                    At = Player.SomePlace(random),
                    Custom = new float[] { i },
                    Id = isSkinned ? i : null,
                })
                .ToArray();
            string world = NewWorld(design, random.Next(3) == 0 ? Mode.WholeList : Mode.Changes, out Client admin);
            using Client closing = admin;
            using var swaps = new Player(Options(world, "swaps"), design, Removal.Swaps, random);
            using var shifts = new Player(Options(world, "shifts"), design, Removal.Shifts, random);
            for (int step = 0; step < 400; step++)
            {
                Play(random.Next(2) == 0 ? swaps : shifts, admin, random, step);
            }

            swaps.Client.Flush().Wait(Expect.Patience);
            shifts.Client.Flush().Wait(Expect.Patience);
            using var fresh = new Player(Options(world, "fresh"), design, Removal.Swaps, random);
            fresh.Level.Ready.Wait(Expect.Patience);
            Player[] players = { swaps, shifts, fresh };
            // Twice, since a reload that is due comes only after the page that has the first mark.
            for (int marks = 0; marks < 2; marks++)
            {
                var mark = new Event { GameRecordSet = new GameRecord { Key = "mark", Data = new byte[1] } };
                ulong end = Write(fresh.Client, mark).Seq;
                Expect.Soon(
                    () => players.All(player => player.HasHeard(end)), swaps.Client, shifts.Client, fresh.Client);
            }
            Expect.Same(swaps.Describe(), fresh.Describe());
            Expect.Same(shifts.Describe(), fresh.Describe());
        }

        private static void Play(Player player, Client admin, Random random, int step)
        {
            switch (random.Next(100))
            {
                case < 35:
                    player.Act();
                    break;
                case < 90:
                    // Without a budget, a Tick takes one step.
                    for (int steps = random.Next(12); steps > 0; steps--)
                    {
                        player.Client.Tick(TimeSpan.Zero);
                    }
                    break;
                case < 94:
                    Expect.Soon(() => player.Client.BufferedBytes == 0);
                    break;
                case < 97:
                    player.Level.Reload();
                    break;
                case < 99:
                    Write(admin, new Event { ClockAdvanced = new ClockAdvanced { PlayTime = step } });
                    break;
                default:
                    Write(admin, new Event { WorldWiped = new WorldWiped() });
                    break;
            }
        }

        private void ALoadOutlastsAGameThatThrows()
        {
            Instance[] design = { new() { At = new Vec3(1, 0, 0) }, new() { At = new Vec3(200, 0, 0) } };
            NewWorld(design, Mode.Changes, out Client client);
            using Client closing = client;
            var cleared = new InstancesCleared { Actor = "Foliage", Component = "Pines" };
            Write(client, new Event { Level = "Forest", InstancesCleared = cleared });

            Level level = client.Enter("Forest");
            var list = new ThrowingList();
            level.Track("Foliage", "Pines", design, list, Removal.Shifts);
            level.Loading += () => client.Tick(TimeSpan.Zero);
            Expect.Throws<InvalidOperationException>(() => level.Ready.Wait(Expect.Patience), "must not call Tick");
            Expect.Throws<NotSupportedException>(() => level.Ready.Wait(Expect.Patience), "1 removals");
            Expect.Throws<NotSupportedException>(() => level.Ready.Wait(Expect.Patience), "2 removals");
            level.Ready.Wait(Expect.Patience);
        }

        private sealed class ThrowingList : IInstanceList
        {
            private int _removals;

            public void Add(Instance instance) => throw new NotSupportedException("an addition");

            public void Set(int index, Instance instance) => throw new NotSupportedException("a change");

            public void Remove(int index)
            {
                _removals++;
                throw new NotSupportedException($"{_removals} removals");
            }
        }
    }
}
