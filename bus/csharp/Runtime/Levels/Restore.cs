using System.Collections.Generic;

namespace Coppice.Levels
{
    /// <summary>A restore of a level, or of some of its actors, that is under way. It may last many frames.</summary>
    /// <remarks>
    /// The game may play meanwhile, and that counts as play just before the restore. Its events are sent in the old
    /// epoch, so after a wipe they are refused. They don't become pending, since a restore drops all that is: each
    /// instance that they touch is brought to the state like any other, and what the service has stored of them follows
    /// from the log. So no tracker ever waits for the echo of an edit that was fenced.
    ///
    /// The invariant: a restore ends, and the level's epoch moves on, in one step, at which nothing is left to revisit.
    /// </remarks>
    internal sealed class Restore
    {
        public Restore(HashSet<string>? actors, IEnumerable<Tracker> trackers)
        {
            Actors = actors;
            Trackers = new Queue<Tracker>(trackers);
        }

        /// <summary>Is null for the whole level.</summary>
        public HashSet<string>? Actors { get; }

        /// <summary>Those that have yet to be restored.</summary>
        public Queue<Tracker> Trackers { get; }

        /// <summary>The instances that the game has touched meanwhile.</summary>
        public Queue<(Tracker Tracker, int Id)> Touched { get; } = new();

        public bool Covers(string actor) => Actors?.Contains(actor) != false;

        public void Revisit(Tracker tracker, int id) => Touched.Enqueue((tracker, id));
    }
}
