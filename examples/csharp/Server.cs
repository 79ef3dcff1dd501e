using System;
using System.Collections.Generic;
using System.Linq;
using Coppice;

namespace Island
{
    /// <summary>Moves two bots, and keeps the cells around them streamed in.</summary>
    internal sealed class Server
    {
        private const double StreamingDistance = 15;

        /// <summary>Play pauses long before the buffer is full, so no report is ever turned away.</summary>
        private const int MostBufferedBytes = 1 << 20;

        private readonly Client _client;
        private readonly string _shard;
        private readonly Bot[] _bots;
        private readonly Dictionary<int, Cell> _cells = new();

        public Server(Client client, string shard)
        {
            _client = client;
            _shard = shard;
            _bots = new[]
            {
                new Bot(client, $"{shard}-ann", x: 80, velocity: 8),
                new Bot(client, $"{shard}-bob", x: 65, velocity: -5),
            };
        }

        /// <summary>How long the bots have played on average, which leaves out their waits for a cell.</summary>
        public double SecondsPlayed { get; private set; }

        public void Update(double seconds)
        {
            for (int number = 0; number < Map.Cells; number++)
            {
                Stream(number, isWanted: _bots.Any(bot => IsNear(bot, number)));
            }
            foreach (Bot bot in _bots)
            {
                Cell cell = _cells[Map.CellAt(bot.X)];
                if (cell.Level.IsLoaded && _client.BufferedBytes < MostBufferedBytes)
                {
                    bot.Update(seconds, cell);
                    SecondsPlayed += seconds / _bots.Length;
                }
            }
        }

        public void Stop()
        {
            for (int number = 0; number < Map.Cells; number++)
            {
                Stream(number, isWanted: false);
            }
        }

        private static bool IsNear(Bot bot, int cell) =>
            Map.CellAt(bot.X - StreamingDistance) <= cell && cell <= Map.CellAt(bot.X + StreamingDistance);

        private void Stream(int number, bool isWanted)
        {
            if (isWanted && !_cells.ContainsKey(number))
            {
                _cells[number] = StreamIn(number);
            }
            else if (!isWanted && _cells.Remove(number, out Cell? cell))
            {
                cell.Level.Leave();
                Console.WriteLine($"{_shard} leaves {cell.Level.Name}, with {cell.Forest.Count} pines");
            }
        }

        private Cell StreamIn(int number)
        {
            var cell = new Cell(_client, number);
            cell.Level.Loaded += (_, _) =>
                Console.WriteLine($"{_shard} has loaded {cell.Level.Name}, with {cell.Forest.Count} pines");
            cell.Level.Lost += error =>
            {
                // After an eviction the next frame enters again. Any other cause stops the server.
                _cells.Remove(number);
                Console.WriteLine(error.Code == ErrorCode.PutOut ? $"{_shard}: {error.Message}" : throw error);
            };
            return cell;
        }
    }
}
