using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Coppice.Collections;
using Coppice.Events;
using Coppice.Net;
using Coppice.Tracking;

namespace Coppice.Watching
{
    /// <summary>Where a component's state lists an instance.</summary>
    internal enum Listed
    {
        Removed,
        Changed,
        Added,
        InWholeList,

        /// <summary>No instance, but the word that a whole list follows, which may be empty.</summary>
        WholeListFollows,
    }

    /// <summary>What a tracker needs of an instance in a state.</summary>
    internal struct SavedInstance
    {
        public Listed Listed;
        public Key Key;
        public InstanceChange Parts;
        public int? SkinnedId;
        public string? Uid;

        /// <summary>The instance as it stands, in the key's place unless the state says that it has moved.</summary>
        public readonly Status StatusUnder(Key key) =>
            new() { Standing = true, Key = key, Instance = new Instance { At = key.At, Id = SkinnedId }.With(Parts) };
    }

    /// <summary>One level's part of a state, decoded and indexed so that the game thread has neither to do.</summary>
    internal sealed class LoadedState
    {
        private LoadedState(State state, LevelState level)
        {
            State = state;
            Level = level;
            foreach (ActorState actor in level.Actors.Where(actor => !actor.Unmatched))
            {
                Actors[actor.Actor] = actor;
            }
            level.Components.ForEach(Add);
        }

        public State State { get; }
        public LevelState Level { get; }
        public Dictionary<string, ActorState> Actors { get; } = new();

        /// <summary>A state has an entry for each mesh that a component has shown. These join them.</summary>
        public Dictionary<ComponentName, Paged<SavedInstance>> Instances { get; } = new();

        public Dictionary<ComponentName, ComponentState> AddedInPlay { get; } = new();

        /// <summary>Reads the state of the request's one level.</summary>
        public static async Task<LoadedState> Read(Service service, StateRequest request) =>
            Of(await StatePages.Read(service, request).ConfigureAwait(false), request.Level);

        /// <summary>A level that the state doesn't list is as designed.</summary>
        public static LoadedState Of(State state, string level) =>
            new(state, state.Levels.Find(listed => listed.Level == level) ?? new LevelState { Level = level });

        private static void Add(Paged<SavedInstance> saved, Listed listed, InstanceStateList instances)
        {
            foreach (InstanceState instance in instances)
            {
                saved.Add(new SavedInstance
                {
                    Listed = listed,
                    Key = new Key(instance.At, instance.Nth, instance.Added || listed == Listed.Added),
                    Parts = instance.Parts,
                    SkinnedId = instance.Id,
                    Uid = instance.Uid,
                });
            }
        }

        private void Add(ComponentState component)
        {
            var name = new ComponentName(component.Actor, component.Component);
            Instances.TryAdd(name, new Paged<SavedInstance>(PageBits.OfInstances));
            Paged<SavedInstance> saved = Instances[name];
            if (component.AddedInPlay)
            {
                AddedInPlay[name] = component;
            }
            if (component.WholeList)
            {
                saved.Add(new SavedInstance { Listed = Listed.WholeListFollows });
                Add(saved, Listed.InWholeList, component.Instances);
            }
            Add(saved, Listed.Removed, component.Removed);
            Add(saved, Listed.Changed, component.Changed);
            Add(saved, Listed.Added, component.Added);
        }
    }
}
