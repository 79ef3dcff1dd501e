using System;
using Coppice;
using Coppice.Events;

namespace Island
{
    /// <summary>A player who walks up and down the island, and does something twice a second.</summary>
    internal sealed class Bot
    {
        private const double SecondsBetweenActs = 0.5;
        private const double Length = Map.Cells * Map.CellSize;

        private readonly Client _client;
        private readonly string _name;
        private readonly Random _random = new();
        private double _velocity;
        private double _rest;

        public Bot(Client client, string name, double x, double velocity)
        {
            _client = client;
            _name = name;
            _velocity = velocity;
            X = x;
        }

        public double X { get; private set; }

        /// <param name="seconds">The time since the last frame.</param>
        /// <param name="cell">The one that the bot stands in, which has loaded.</param>
        public void Update(double seconds, Cell cell)
        {
            _rest -= seconds;
            if (_rest <= 0)
            {
                _rest = SecondsBetweenActs;
                Act(cell);
            }
            X += _velocity * seconds;
            if (X is < 0 or > Length)
            {
                _velocity = X < 0 ? Math.Abs(_velocity) : -Math.Abs(_velocity);
            }
        }

        private void Act(Cell cell)
        {
            if (cell.Gold > 0)
            {
                Loot(cell);
            }
            if (cell.Cart is { } cart && Math.Abs(cart.X - X) < 20)
            {
                Drive(cell, new Vec3(Math.Clamp(cart.X + _velocity, 0, Length), cart.Y, cart.Z));
            }
            if (cell.Forest.Count > 0 && _random.Next(3) > 0)
            {
                Fell(cell);
            }
            else
            {
                _client.Send(Signed(cell.Forest.Plant(new Vec3(X, 0, _random.NextDouble() * Map.CellSize))));
                Say($"plants a pine in {cell.Level.Name}");
            }
        }

        // The pine falls at once, but only the receipt says whose wood it is.
        private void Fell(Cell cell) => Report(
            _client.Submit(Signed(cell.Forest.Fell(_random.Next(cell.Forest.Count)))),
            $"fells a pine in {cell.Level.Name}");

        // The coin leaves the chest and reaches the purse together, or not at all. The service lets no sum go below 0.
        private void Loot(Cell cell) => Report(
            _client.SubmitAtomic(new[]
            {
                Signed(cell.Level.Changed(new ActorChanged { Actor = "Chest", Add = { ["gold"] = -1 } })),
                Signed(new Event { PlayerChanged = new PlayerChanged { Add = { ["gold"] = 1 } } }),
            }),
            "takes a coin from the chest");

        private void Drive(Cell cell, Vec3 to) => Report(
            _client.Submit(Signed(cell.DriveCart(to))),
            $"drives the cart to {to.X:F0} m, in {Map.NameOf(Map.CellAt(to.X))}");

        private async void Report(Pending<Receipt> pending, string deed)
        {
            try
            {
                Receipt receipt = await pending; // It goes on inside a later Tick.
                Say(receipt.Issues.Count == 0 ? deed : $"is too late: {receipt.Issues[0].Message}");
            }
            catch (CoppiceException refusal)
            {
                Say($"is refused: {refusal.Message}");
            }
        }

        private Event Signed(Event deed)
        {
            deed.Player = _name;
            return deed;
        }

        private void Say(string what) => Console.WriteLine($"{_name} {what}");
    }
}
