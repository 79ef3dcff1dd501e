using System.Collections.Generic;
using System.Linq;
using Coppice.Events;
using Coppice.Watching;

namespace Coppice.Levels
{
    /// <summary>The levels that the game is in. It hands them what the watch feeds, strictly in order.</summary>
    internal sealed class LevelSet
    {
        private readonly Client _client;
        private readonly Dictionary<string, Level> _levels = new();

        // The levels that have asked for a state of their own accord.
        private readonly Queue<Level> _asking = new();
        private bool _isClosed;

        public LevelSet(Client client)
        {
            _client = client;
        }

        public Feed Feed { get; } = new();

        public Level Enter(string name, LevelEntered entry)
        {
            Find(name)?.End(cause: null);
            var level = new Level(_client, this, name);
            _levels[name] = level;
            _client.SendOwn(new Event { Level = name, LevelEntered = entry }, level.TakeEntry);
            return level;
        }

        public void Remove(Level level)
        {
            _levels.Remove(level.Name);
            // What the game still sends for a level that it has lost counts as of the latest epoch.
            _client.Queue.Forget(level.Name);
        }

        public void NoteAsking(Level level) => _asking.Enqueue(level);

        /// <summary>Ends all levels. With a cause, they are told that they are lost.</summary>
        public void Close(CoppiceException? cause)
        {
            _isClosed = true;
            EndAll(cause);
        }

        /// <summary>All that the game thread has to do for the watch, for ever.</summary>
        public IEnumerable<Step> Work()
        {
            while (true)
            {
                Update? update = _isClosed ? null : Feed.Take();
                // A run of levels' events may ask for many actors, which then take one request.
                bool mayGather = update?.Event?.Has(EventTraits.OfLevel) == true;
                while (!mayGather && _asking.Count > 0)
                {
                    foreach (Step step in _asking.Dequeue().LoadWhatIsWanted())
                    {
                        yield return step;
                    }
                }
                foreach (Step step in Take(update))
                {
                    yield return step;
                }
                yield return update == null ? Step.Waiting : Step.Done;
            }
        }

        private Level? Find(string? name) => name == null ? null : _levels.GetValueOrDefault(name);

        private IEnumerable<Step> Take(Update? update)
        {
            switch (_isClosed ? null : update)
            {
                case { Event: { } fact }:
                    return Apply(fact);
                case { State: { } state }:
                    return Restore(state);
                case { Lost: { } name }:
                    return Lose(_levels.Values.Where(level => level.Name == name), update!.Seq);
                case { Seated: { } seated }:
                    return Lose(_levels.Values.Where(level => !seated.Contains(level.Name)), update!.Seq);
                case { Failure: { } failure }:
                    _client.Inbox.Report(failure);
                    EndAll(failure);
                    break;
                case { EndOfPage: { } end }:
                    end.SetResult(true);
                    break;
                default:
                    break;
            }
            return Enumerable.Empty<Step>();
        }

        private IEnumerable<Step> Apply(Event fact)
        {
            Level? level = fact.Has(EventTraits.OfLevel) ? Find(fact.Level) : null;
            Level? destination = Find(fact.ActorMoved?.ToLevel);
            bool isNews = level == null || level.Lacks(fact);
            if (destination != null && destination.Lacks(fact))
            {
                destination.MoveIn(fact.ActorMoved!.Actor, fact.Seq);
                isNews = true;
            }
            if (level != null && level.Lacks(fact))
            {
                foreach (Step step in level.Apply(fact))
                {
                    yield return step;
                }
            }
            if (isNews && !_isClosed)
            {
                _client.Announce(fact);
            }
        }

        private IEnumerable<Step> Restore(LoadedState state)
        {
            Level? level = Find(state.Level.Level);
            if (level == null)
            {
                _client.Queue.Reach(state.State.Epoch); // The game may have entered it by an event of its own making.
                yield break;
            }
            while (level.AwaitsEntry)
            {
                yield return Step.Waiting;
            }
            // An older state is for an earlier visit.
            if (state.State.Seq >= level.EnteredAt)
            {
                foreach (Step step in level.Load(state))
                {
                    yield return step;
                }
            }
        }

        /// <summary>Ends those of some levels that were entered before the shard was found to be out of them.</summary>
        private static IEnumerable<Step> Lose(IEnumerable<Level> levels, ulong seq)
        {
            foreach (Level level in levels.ToList())
            {
                while (level.AwaitsEntry)
                {
                    yield return Step.Waiting;
                }
                if (level.EnteredAt <= seq)
                {
                    level.End(CoppiceException.PutOut(level.Name, "stop play there"));
                }
                yield return Step.Done;
            }
        }

        private void EndAll(CoppiceException? cause)
        {
            foreach (Level level in _levels.Values.ToList())
            {
                level.End(cause);
            }
        }
    }
}
