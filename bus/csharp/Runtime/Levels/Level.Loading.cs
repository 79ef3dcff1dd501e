using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Levels;
using Coppice.Watching;

namespace Coppice
{
    // States. The watch brings those of the whole level. Where events alone can't tell all of an actor, as when one
    // moves in or the game has lost a race for it, the level reads that actor's state itself. From the moment that an
    // actor is wanted until the seq of its state, its events are passed over.
    public sealed partial class Level
    {
        /// <summary>The most that a request for a state may name.</summary>
        private const int ActorsInARequest = 1000;

        private readonly HashSet<string> _wantedActors = new();
        private bool _wantsAll;
        private bool _isAsking;

        // The seqs of the actors' states that are later than the level's, and the highest of them.
        private readonly Dictionary<string, ulong> _actorSeqs = new();
        private ulong _lastActorSeq;

        // Those of the last state of the whole level.
        private ulong _seq;
        private ulong _epoch;
        private Restore? _restore;

        /// <summary>
        /// Loads the level again. That undoes a change to a list which the service has left out for a reason that no
        /// tracker can see, such as a limit.
        /// </summary>
        public void Reload()
        {
            CheckUsable();
            _wantsAll = true;
            Ask();
        }

        internal void Refresh(string actor)
        {
            _wantedActors.Add(actor);
            Ask();
        }

        internal Restore? RestoreOf(string actor) => _restore?.Covers(actor) == true ? _restore : null;

        /// <summary>Returns the seq up to which an actor's events are in a state that the game has.</summary>
        internal ulong SeqOf(string actor) => _actorSeqs.GetValueOrDefault(actor, _seq);

        internal IEnumerable<Step> Load(LoadedState state) => WhileIn(RestoreLevel(state));

        internal IEnumerable<Step> LoadWhatIsWanted() => WhileIn(ReadAndRestore());

        private void Ask()
        {
            if (!_isAsking && _seq > 0 && (_wantsAll || _wantedActors.Count > 0))
            {
                _isAsking = true;
                _set.NoteAsking(this);
            }
        }

        /// <summary>Cuts some work short if the visit ends.</summary>
        private IEnumerable<Step> WhileIn(IEnumerable<Step> work)
        {
            using IEnumerator<Step> steps = work.GetEnumerator();
            while (!HasEnded && steps.MoveNext())
            {
                yield return steps.Current;
            }
        }

        private IEnumerable<Step> ReadAndRestore()
        {
            bool isWhole = _wantsAll;
            var actors = new HashSet<string>(_wantedActors.Take(isWhole ? 0 : ActorsInARequest));
            _wantsAll = false;
            _wantedActors.ExceptWith(actors);
            var request = new StateRequest { Level = Name, WithoutGameRecords = !isWhole };
            request.Actors.AddRange(actors);
            Task<LoadedState> reading = Client.Load(request);
            while (!reading.IsCompleted)
            {
                yield return Step.Waiting;
            }
            yield return Step.Done; // The answers that came before the state go first.

            _isAsking = false;
            if (Inbox.FailureOf(reading) is { } failure)
            {
                End(failure.Code == ErrorCode.Closed ? null : failure);
                yield break;
            }
            if (!isWhole && reading.Result.State.Epoch != _epoch)
            {
                _wantedActors.UnionWith(actors); // The watch will bring the whole level, which asks again.
                yield break;
            }
            foreach (Step step in isWhole ? RestoreLevel(reading.Result) : RestoreActors(reading.Result, actors))
            {
                yield return step;
            }
            Ask();
        }

        private IEnumerable<Step> RestoreLevel(LoadedState state)
        {
            IsLoaded = false;
            _seq = state.State.Seq;
            _epoch = state.State.Epoch;
            _actorSeqs.Clear();
            _restore = new Restore(null, _components.TrackersOf(null));
            Inbox.Call(Loading);
            yield return Step.Done;

            var synced = new List<Tracker>();
            foreach (Step step in Carry(_restore, state, synced))
            {
                yield return step;
            }
            Client.Queue.Reach(_epoch, Name);
            IsLoaded = true;
            Ask();
            synced.ForEach(tracker => tracker.ConcludeSync());
            Raise<LoadedState>(loaded => Loaded?.Invoke(loaded.State, loaded.Level), state);
            Ready.Conclude(null);
        }

        private IEnumerable<Step> RestoreActors(LoadedState state, HashSet<string> actors)
        {
            _lastActorSeq = state.State.Seq;
            foreach (string actor in actors)
            {
                _actorSeqs[actor] = state.State.Seq;
            }
            _restore = new Restore(actors, _components.TrackersOf(actors));
            var synced = new List<Tracker>();
            foreach (Step step in Carry(_restore, state, synced))
            {
                yield return step;
            }
            synced.ForEach(tracker => tracker.ConcludeSync());
        }

        /// <summary>Carries a restore out: actors, then their components, then those components' lists.</summary>
        private IEnumerable<Step> Carry(Restore restore, LoadedState state, List<Tracker> synced)
        {
            foreach (Step step in _actors.Restore(state, restore.Actors).Concat(RestoreComponents(restore, state)))
            {
                yield return step;
            }
            while (restore.Trackers.Count > 0 || restore.Touched.Count > 0)
            {
                if (restore.Trackers.Count == 0)
                {
                    var (touched, id) = restore.Touched.Dequeue();
                    touched.Revisit(id);
                    yield return Step.Done;
                    continue;
                }
                Tracker tracker = restore.Trackers.Dequeue();
                foreach (Step step in AwaitIndexes().Concat(tracker.Restore(state)))
                {
                    yield return step;
                    if (!tracker.IsTracking)
                    {
                        break;
                    }
                }
                if (tracker.IsSyncing)
                {
                    synced.Add(tracker);
                }
            }
            _restore = null;
        }

        private IEnumerable<Step> RestoreComponents(Restore restore, LoadedState state)
        {
            foreach (ComponentName name in _components.AddedTo(restore.Actors).Except(state.AddedInPlay.Keys).ToList())
            {
                RemoveComponent(name);
                yield return Step.Done;
            }
            foreach (ComponentState saved in state.AddedInPlay.Values)
            {
                AddComponent(new ComponentAdded
                {
                    Actor = saved.Actor,
                    Component = saved.Component,
                    Mesh = saved.Mesh,
                    CustomCount = saved.CustomCount,
                });
                yield return Step.Done;
            }
        }

        private IEnumerable<Step> AwaitIndexes()
        {
            while (!_indexing.IsCompleted)
            {
                yield return Step.Waiting;
            }
            if (Inbox.FailureOf(_indexing) is { } failure)
            {
                End(failure);
                yield return Step.Done;
            }
        }
    }
}
