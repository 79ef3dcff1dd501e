using System;
using System.Collections.Generic;
using Coppice.Events;

namespace Coppice.Sending
{
    /// <summary>
    /// Remembers which of the world's states the game is playing in. Epoch 0 stands for one that the client didn't know
    /// yet, or that didn't exist.
    /// </summary>
    internal sealed class Epochs
    {
        // Loading one level after a wipe must not let in what the game does to another that it has from before.
        private readonly Dictionary<string, ulong> _loaded = new();
        private ulong _latest;

        /// <summary>The epochs that the game ended itself. What it sent afterwards is meant for the next one.</summary>
        public Dictionary<ulong, ulong> Successors { get; } = new();

        /// <summary>Returns the oldest epoch that any of some events was made in.</summary>
        public ulong Of(IReadOnlyList<Event> events)
        {
            ulong epoch = _latest;
            for (int i = 0; i < events.Count; i++)
            {
                if (_loaded.TryGetValue(events[i].Level ?? "", out ulong loaded))
                {
                    epoch = Math.Min(epoch, Current(loaded));
                }
            }
            return epoch;
        }

        /// <summary>Records that the game has entered a level, or has loaded the given one, in an epoch.</summary>
        public void Reach(ulong epoch, string? loaded = null)
        {
            _latest = Math.Max(_latest, epoch);
            if (loaded != null)
            {
                _loaded[loaded] = epoch;
            }
        }

        public void Forget(string level) => _loaded.Remove(level);

        /// <summary>Records that the game's own event took the world from one epoch to a later one.</summary>
        public void Follow(ulong from, ulong to)
        {
            if (to > from)
            {
                Successors[from] = to;
                Reach(to);
            }
        }

        /// <summary>Returns the epoch to send for events that were noted in an earlier one.</summary>
        public ulong Current(ulong noted)
        {
            while (Successors.TryGetValue(noted, out ulong next))
            {
                noted = next;
            }
            return noted;
        }
    }
}
