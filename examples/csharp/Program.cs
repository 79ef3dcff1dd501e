using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Threading;
using Coppice;
using Coppice.Events;

namespace Island
{
    /// <summary>A headless game server. Run two, under different names, and they share the island.</summary>
    internal static class Program
    {
        private const string Usage = @"usage: Island --shard NAME [--world atoll] [--seconds N] [--outbox FOLDER]
              [--servers URL,URL] [--ca FILE]
COPPICE_URL may give the servers, and COPPICE_CA the file. COPPICE_SECRET gives the secret.";

        private static readonly TimeSpan Frame = TimeSpan.FromMilliseconds(33);
        private static readonly TimeSpan Patience = TimeSpan.FromSeconds(15);

        private static int Main(string[] args)
        {
            try
            {
                Dictionary<string, string?> flags = ReadFlags(args);
                double seconds = double.Parse(flags["--seconds"] ?? "Infinity", CultureInfo.InvariantCulture);
                using Client client = Client.Open(new ClientOptions
                {
                    World = flags["--world"]!,
                    Shard = flags["--shard"] ?? throw new FormatException("--shard is missing"),
                    Servers = flags["--servers"]!,
                    Secret = Environment.GetEnvironmentVariable("COPPICE_SECRET"),
                    TrustedCertificates = flags["--ca"] is { } path ? File.ReadAllText(path) : null,
                    Outbox = flags["--outbox"],
                    Space = Map.Space,
                });
                Run(client, flags["--shard"]!, seconds);
                return 0;
            }
            catch (FormatException wrong)
            {
                Console.Error.WriteLine($"{wrong.Message}\n{Usage}");
                return 2;
            }
            catch (Exception failure) when (failure is CoppiceException or TimeoutException or IOException)
            {
                Console.Error.WriteLine($"island: {failure.Message}");
                return 1;
            }
        }

        private static Dictionary<string, string?> ReadFlags(string[] args)
        {
            var flags = new Dictionary<string, string?>
            {
                ["--shard"] = null,
                ["--world"] = "atoll",
                ["--seconds"] = null,
                ["--outbox"] = null,
                ["--servers"] = Environment.GetEnvironmentVariable("COPPICE_URL") ?? new ClientOptions().Servers,
                ["--ca"] = Environment.GetEnvironmentVariable("COPPICE_CA"),
            };
            for (int i = 0; i < args.Length; i += 2)
            {
                bool isFlag = flags.ContainsKey(args[i]) && i + 1 < args.Length;
                flags[args[i]] = isFlag ? args[i + 1] : throw new FormatException($"{args[i]} is no flag with a value");
            }
            return flags;
        }

        private static void Run(Client client, string shard, double seconds)
        {
            // The client rides out an outage, and a wipe refuses some play. Any other error comes out of Tick.
            client.Error += error => Console.Error.WriteLine(
                error.Code is ErrorCode.Unavailable or ErrorCode.StaleEpoch ? $"island: {error.Message}" : throw error);

            // Before the first frame there is no loop to hold up, so waiting is fine.
            client.Start(new ShardStarted { Dedicated = true, Lease = 10 }).Wait(Patience);
            Map.PushIfNew(client, Patience);

            bool isInterrupted = false;
            Console.CancelKeyPress += (_, press) =>
            {
                press.Cancel = true;
                Volatile.Write(ref isInterrupted, true);
            };
            var server = new Server(client, shard);
            while (server.SecondsPlayed < seconds && !Volatile.Read(ref isInterrupted))
            {
                client.Tick(TimeSpan.FromMilliseconds(1));
                server.Update(Frame.TotalSeconds);
                Thread.Sleep(Frame);
            }
            server.Stop();
            client.Close(Patience).Wait(2 * Patience);
        }
    }
}
