using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Coppice.Events;

namespace Coppice.Benchmark
{
    /// <summary>
    /// Measures what the client costs the game thread, for one component of a million instances and a real service. One
    /// shard reports 100,000 changes. A second then loads them, with a budget of 1 ms a frame.
    /// </summary>
    internal static class Program
    {
        private const int Instances = 1_000_000;
        private const int Changes = 100_000;

        private const int ChangesInAFrame = 100;

        private static readonly TimeSpan Budget = TimeSpan.FromMilliseconds(1);
        private static readonly TimeSpan Patience = TimeSpan.FromMinutes(5);

        private static void Main(string[] args)
        {
            Console.WriteLine(RuntimeInformation.FrameworkDescription);
            string server = args.Single();
            foreach (Removal removal in new[] { Removal.Swaps, Removal.Shifts })
            {
                // A small run has the code compiled, as it is in a game that has been up for a while.
                Run(server, removal, Instances / 20, Changes / 20);
                var (fellings, ticks) = Run(server, removal, Instances, Changes);
                Console.WriteLine($"A list that {removal.ToString().ToLowerInvariant()}:");
                Console.WriteLine($"  a felling, reported and sent: {fellings.Describe(1e6, "us")}");
                Console.WriteLine($"  Tick(1 ms) through a load:    {ticks.Describe(1e3, "ms")}");
                Console.WriteLine($"                                {ticks.DescribeOverruns(Budget)}");
            }
        }

        private static (Timings, Timings) Run(string server, Removal removal, int instances, int changes)
        {
            var design = new Instance[instances];
            for (int i = 0; i < instances; i++)
            {
                design[i] = new Instance { At = new Vec3(i % 1000 * 3, 0, i / 1000 * 3), Rotation = Quat.Identity };
            }
            string world = Guid.NewGuid().ToString("N");
            Client Open(string shard) => Client.Open(
                new ClientOptions { Servers = server, World = world, Shard = shard, Space = EngineSpace.Unity });

            Timings fellings;
            int standing;
            using (Client writer = Open("writer"))
            {
                var builder = new DesignBuilder(EngineSpace.Unity).AddComponent("Foliage", "Pines", "Pine", design);
                writer.PushDesign("Forest", builder.Build()).Wait(Patience);
                fellings = Play(writer, design, removal, changes, out standing);
                writer.Close(Patience).Wait(Patience);
            }
            using Client reader = Open("reader");
            return (fellings, Load(reader, design, removal, standing));
        }

        /// <summary>Of every ten changes, eight are fellings, one is a move and one a planting.</summary>
        private static Timings Play(Client client, Instance[] design, Removal removal, int changes, out int standing)
        {
            client.Error += error => Console.Error.WriteLine(error.Message);
            var list = new CountingList(design.Length);
            Level level = client.Enter("Forest");
            Tracker pines = level.Track("Foliage", "Pines", design, list, removal);
            level.Ready.Wait(Patience);
            // The service indexes a component at its first change, which isn't what is measured here.
            list.Remove(0);
            client.Submit(pines.Removed(0)).Wait(Patience);
            GC.Collect();

            var random = new Random(1);
            var timings = new Timings(changes);
            for (int change = 1; change <= changes; change++)
            {
                int index = random.Next(list.Count);
                var fresh = new Instance { At = new Vec3(change, 1, 0) };
                switch (change % 10)
                {
                    case 0:
                        list.Add(fresh);
                        client.Send(pines.Added(fresh));
                        break;
                    case 1:
                        client.Send(pines.Changed(index, new InstanceChange { At = fresh.At }));
                        break;
                    default:
                        list.Remove(index);
                        timings.Start();
                        client.Send(pines.Removed(index));
                        timings.Stop();
                        break;
                }
                if (change % ChangesInAFrame == 0)
                {
                    EndFrame(client);
                }
            }
            standing = list.Count;
            return timings;
        }

        private static Timings Load(Client client, Instance[] design, Removal removal, int standing)
        {
            client.Opened.Wait(Patience);
            GC.Collect();
            var list = new CountingList(design.Length);
            var timings = new Timings(Changes);

            // Entering and tracking count as a frame. Idle frames before the state has come don't.
            timings.Start();
            Level level = client.Enter("Forest");
            level.Track("Foliage", "Pines", design, list, removal);
            timings.Stop();
            bool hasBegun = false;
            level.Loading += () => hasBegun = true;
            while (!level.IsLoaded)
            {
                timings.Start();
                client.Tick(Budget);
                timings.Stop(unlessUnder: hasBegun ? TimeSpan.Zero : Budget / 10);
                Thread.Sleep(2);
            }
            return list.Count == standing
                ? timings
                : throw new InvalidOperationException($"the load left {list.Count} instances, and not {standing}");
        }

        private static void EndFrame(Client client)
        {
            client.Tick(Budget);
            Thread.Sleep(2);
        }
    }
}
