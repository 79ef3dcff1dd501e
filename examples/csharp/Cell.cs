using Coppice;
using Coppice.Events;

namespace Island
{
    /// <summary>A cell that is streamed in. It starts as designed, and its level brings it up to date.</summary>
    internal sealed class Cell
    {
        public Cell(Client client, int number)
        {
            Level = client.Enter(Map.NameOf(number), new LevelEntered { By = Entry.StreamIn });
            Forest = new Forest(Level, Map.Pines(number));
            if (number == Map.ChestCell)
            {
                Gold = Map.ChestGold;
                Cart = Map.CartStart;
            }
            Level.ActorSpawned += Show;
            Level.ActorChanged += Show;
            Level.ActorRemoved += name => Cart = name == "Cart" ? null : Cart;
        }

        public Level Level { get; }
        public Forest Forest { get; }

        /// <summary>What is left in the chest, if that is here.</summary>
        public double Gold { get; private set; }

        /// <summary>Where the cart is, if it is in this cell.</summary>
        public Vec3? Cart { get; private set; }

        public Event DriveCart(Vec3 to)
        {
            string toLevel = Map.NameOf(Map.CellAt(to.X));
            if (toLevel == Level.Name)
            {
                Cart = to;
                return Level.Changed(new ActorChanged { Actor = "Cart", To = to });
            }
            Cart = null;
            return Level.Moved("Cart", toLevel, to);
        }

        // A state gives what differs from the design.
        private void Show(ActorState actor)
        {
            if (actor.Actor == "Cart")
            {
                Cart = actor.At ?? Map.CartStart;
            }
            else if (actor.Actor == "Chest")
            {
                Gold = actor.Values.TryGetValue("gold", out Value gold) ? gold.Number ?? 0 : Map.ChestGold;
            }
        }
    }
}
