using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Events;

namespace Coppice.Watching
{
    /// <summary>
    /// Follows, from a world's facts alone, which levels a shard is in, just as the service does (H6).
    /// </summary>
    internal sealed class Presence
    {
        private static readonly string[] None = Array.Empty<string>();

        private readonly string _shard;
        private readonly HashSet<string> _levels;

        public Presence(string shard, IEnumerable<string> levels)
        {
            _shard = shard;
            _levels = new HashSet<string>(levels);
        }

        /// <summary>Says whether a fact may change a level's records without naming each (H7).</summary>
        public static bool Outdates(Event fact, string level) => fact.ChangesOnly is { } only
            ? only.Levels.Contains(level)
            : !fact.Has(EventTraits.OfLevel) || fact.Level == level;

        /// <summary>
        /// Takes in the next fact, and returns the levels that the shard thereby enters, and is no longer in.
        /// </summary>
        public (string[] Entered, string[] Left) Follow(Event fact)
        {
            bool own = fact.Shard == _shard;
            string[] itsLevel = _levels.Contains(fact.Level) ? new[] { fact.Level } : None;
            var (entered, left) = fact switch
            {
                { LevelEntered: { } } when own => (new[] { fact.Level }, None),
                { LevelEntered: { Takeover: true } } => (None, itsLevel),
                { LevelLeft: { } } when own => (None, itsLevel),
                { ShardStarted: { } } when own => (None, _levels.ToArray()),
                { ShardEvicted: { } evicted } when evicted.Shard == _shard => (None, _levels.ToArray()),
                { DesignSet: { } set } => FollowRenames(set.Renames),
                _ => (None, None),
            };
            _levels.ExceptWith(left);
            _levels.UnionWith(entered);
            return (entered, left);
        }

        // Renames apply all at once, and the first for a name counts (U6).
        private (string[], string[]) FollowRenames(List<Rename> renames)
        {
            var to = new Dictionary<string, string>();
            foreach (Rename rename in renames.Where(each => each.Of == Renamed.Level && _levels.Contains(each.From)))
            {
                to.TryAdd(rename.From, rename.To);
            }
            return (to.Values.Distinct().ToArray(), to.Keys.Except(to.Values).ToArray());
        }
    }
}
