using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Net;
using Coppice.Sending;

namespace Coppice.Watching
{
    /// <summary>
    /// One watch for all the levels that the shard is in, as they come and go. It feeds the game thread each entered
    /// level's state and then its events, and the world's events once. When a load or an update outdates some levels,
    /// their states come again.
    /// </summary>
    /// <remarks>
    /// A state is always that of the present, and so may be ahead of the events that are being read. The invariant is
    /// that a level's event is fed if, and only if, the level's last state doesn't hold it and no further state is due.
    /// </remarks>
    internal sealed class Watch
    {
        private const double WaitSeconds = 20;

        /// <summary>
        /// Events wait as objects, and the garbage collector stops the game for as long as it moves them.
        /// </summary>
        private const uint EventsInAPage = 1000;

        private readonly string _shard;
        private readonly Service _service;
        private readonly Sender _sender;
        private readonly Feed _feed;

        // The seq of each level's last state, and the levels that are due another.
        private readonly Dictionary<string, ulong> _loaded = new();
        private readonly SortedSet<string> _stale = new(StringComparer.Ordinal);

        // Where the shard was at the seq _after.
        private Presence _presence;
        private ulong _after;

        // The world's epoch when _after was learnt. By that the service tells of a restore.
        private ulong _epoch;
        private volatile bool _isRunning;

        public Watch(string shard, Service service, Sender sender, Feed feed)
        {
            _shard = shard;
            _service = service;
            _sender = sender;
            _feed = feed;
            _presence = new Presence(shard, Array.Empty<string>());
        }

        /// <summary>Begins to watch, unless that is going on. The world must exist.</summary>
        public void Begin()
        {
            if (!_isRunning)
            {
                _isRunning = true;
                _ = Task.Run(Run);
            }
        }

        private async Task Run()
        {
            try
            {
                await Seat().ConfigureAwait(false);
                while (true)
                {
                    await LoadStale().ConfigureAwait(false);
                    await FollowPage().ConfigureAwait(false);
                    await _feed.EndPage(_service.Life).ConfigureAwait(false);
                }
            }
            catch (Exception failure) when (failure is not OperationCanceledException)
            {
                _isRunning = false;
                _feed.Add(new Update { Failure = CoppiceException.From(failure) });
            }
        }

        /// <summary>Begins at the present, with all of the shard's levels stale.</summary>
        private async Task Seat()
        {
            var request = new ShardsRequest { Shard = _shard };
            ShardList list = await _service.Call("shards", request, () => new ShardList(), Timing.Cheap)
                .ConfigureAwait(false);
            var levels = new HashSet<string>(list.Shards.SelectMany(shard => shard.Levels));
            _presence = new Presence(_shard, levels);
            _after = list.Seq;
            _epoch = list.Epoch;
            _loaded.Clear();
            _stale.Clear();
            _stale.UnionWith(levels);
            _feed.Add(new Update { Seated = levels, Seq = list.Seq });
        }

        private async Task LoadStale()
        {
            if (_stale.Count == 0)
            {
                return;
            }
            var request = new StateRequest();
            request.Levels.AddRange(_stale);
            State state = await StatePages.Read(_service, request).ConfigureAwait(false);
            foreach (string level in _stale)
            {
                _loaded[level] = state.Seq;
                _feed.Add(new Update { State = LoadedState.Of(state, level) });
            }
            _stale.Clear();
        }

        private async Task FollowPage()
        {
            var request = new ReadRequest
            {
                After = _after,
                Epoch = _epoch,
                Shard = _shard,
                Session = _sender.Session,
                Wait = WaitSeconds,
                Limit = EventsInAPage,
            };
            History history;
            try
            {
                history = await _service.Call("read", request, () => new History(), Timing.LongPoll(WaitSeconds))
                    .ConfigureAwait(false);
            }
            catch (CoppiceException error) when (error.Code is ErrorCode.TooOld or ErrorCode.Invalid)
            {
                // What it has missed is trimmed, or the log has run back, as after a restore from a backup.
                await Seat().ConfigureAwait(false);
                return;
            }
            if (history.Restored != null)
            {
                await Seat().ConfigureAwait(false);
                return;
            }
            _epoch = history.Epoch;
            foreach (Event fact in history.Events)
            {
                if (_stale.Contains(fact.Level) && Lacks(fact.ActorMoved?.ToLevel, fact.Seq))
                {
                    // The level that is left would hear of this too, though it lacks what came before.
                    await LoadStale().ConfigureAwait(false);
                }
                Take(fact);
                if (fact.Kind == EventKind.ShardStarted && fact.Shard == _shard)
                {
                    await CheckSession().ConfigureAwait(false);
                }
            }
            _after = history.Through;
        }

        private void Take(Event fact)
        {
            bool isOfWorld = !fact.Has(EventTraits.OfLevel);
            if (isOfWorld || Lacks(fact.Level, fact.Seq) || Lacks(fact.ActorMoved?.ToLevel, fact.Seq))
            {
                _feed.Add(new Update { Event = fact });
            }
            var (entered, left) = _presence.Follow(fact);
            foreach (string level in left)
            {
                _loaded.Remove(level);
                _stale.Remove(level);
                if (fact.Kind != EventKind.LevelLeft)
                {
                    _feed.Add(new Update { Lost = level, Seq = fact.Seq });
                }
            }
            _stale.UnionWith(entered);
            // The notice that ends a move is for watchers that don't follow moves.
            if (fact.Has(EventTraits.Reloads) && fact.RecordsDropped is not { Moved: true })
            {
                _stale.UnionWith(
                    _loaded.Keys.Where(level => _loaded[level] < fact.Seq && Presence.Outdates(fact, level)));
            }
        }

        /// <summary>
        /// Says whether the game has a level, and will get no state of it that holds the event at a seq.
        /// </summary>
        private bool Lacks(string? level, ulong seq) =>
            level != null && _loaded.TryGetValue(level, out ulong loaded) && loaded < seq && !_stale.Contains(level);

        /// <summary>
        /// Fails with StaleSession if another run has started under the shard's name since this one did.
        /// </summary>
        private async Task CheckSession()
        {
            // The start may be the client's own, whose receipt is still on its way.
            await _sender.Queue.Flushed().ConfigureAwait(false);
            if (_sender.Session is { } session)
            {
                var request = new RenewRequest { Shard = _shard, Session = session };
                await _service.Call("renew", request, () => new Renewed(), Timing.Cheap).ConfigureAwait(false);
            }
        }
    }
}
