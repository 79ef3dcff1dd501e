using System.Collections.Generic;
using System.Linq;

namespace Coppice.Levels
{
    /// <summary>
    /// A level's components that are tracked or were added in play, by actor. A tracker ends as it leaves.
    /// </summary>
    internal sealed class ComponentTable
    {
        private readonly Dictionary<string, Dictionary<string, Tracker>> _trackers = new();
        private readonly Dictionary<string, HashSet<string>> _addedInPlay = new();

        public Tracker? Find(ComponentName name) =>
            _trackers.GetValueOrDefault(name.Actor)?.GetValueOrDefault(name.Component);

        /// <summary>Lists the trackers of some actors, or of all.</summary>
        public IEnumerable<Tracker> TrackersOf(IEnumerable<string>? actors) =>
            (actors?.Where(_trackers.ContainsKey) ?? _trackers.Keys).SelectMany(actor => _trackers[actor].Values);

        /// <summary>Lists the components that play has added to some actors, or to any.</summary>
        public IEnumerable<ComponentName> AddedTo(IEnumerable<string>? actors) =>
            from actor in actors?.Where(_addedInPlay.ContainsKey) ?? _addedInPlay.Keys
            from component in _addedInPlay[actor]
            select new ComponentName(actor, component);

        public void Add(Tracker tracker)
        {
            Remove(Find(tracker.Name));
            _trackers.TryAdd(tracker.Name.Actor, new Dictionary<string, Tracker>());
            _trackers[tracker.Name.Actor][tracker.Name.Component] = tracker;
        }

        public void Remove(Tracker? tracker)
        {
            if (tracker is not { IsTracking: true, Name: var name })
            {
                return;
            }
            tracker.End();
            _trackers[name.Actor].Remove(name.Component);
            if (_trackers[name.Actor].Count == 0)
            {
                _trackers.Remove(name.Actor);
            }
        }

        /// <summary>Returns false if that was known.</summary>
        public bool NoteAdded(ComponentName name)
        {
            _addedInPlay.TryAdd(name.Actor, new HashSet<string>());
            return _addedInPlay[name.Actor].Add(name.Component);
        }

        /// <summary>Returns false unless the component was known as added in play.</summary>
        public bool NoteRemoved(ComponentName name) =>
            _addedInPlay.GetValueOrDefault(name.Actor)?.Remove(name.Component) == true;

        public void RemoveActor(string actor)
        {
            TrackersOf(new[] { actor }).ToList().ForEach(Remove);
            _addedInPlay.Remove(actor);
        }

        public void Clear()
        {
            TrackersOf(null).ToList().ForEach(Remove);
            _addedInPlay.Clear();
        }
    }
}
