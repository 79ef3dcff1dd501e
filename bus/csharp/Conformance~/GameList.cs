using System;
using System.Collections.Generic;
using Coppice.Events;

namespace Coppice.Conformance
{
    /// <summary>An engine's list of instances, and its tracker.</summary>
    internal sealed class GameList : IInstanceList
    {
        private readonly Removal _removal;
        private readonly Notes _notes;
        private List<Instance> _instances;

        public GameList(Level level, string actor, Component design, Removal removal, Notes notes)
        {
            _instances = new List<Instance>(design.Instances);
            _removal = removal;
            _notes = notes;
            Tracker = level.Track(actor, design.Name, design.Instances, this, removal);
        }

        public Tracker Tracker { get; }

        public void Add(Instance instance)
        {
            _notes.Touch();
            _instances.Add(instance);
        }

        public void Set(int index, Instance instance)
        {
            _notes.Touch();
            _instances[index] = instance;
        }

        public void Remove(int index)
        {
            _notes.Touch();
            TakeOut(index);
        }

        public Event PlayRemoval(int index)
        {
            TakeOut(index);
            return Tracker.Removed(index);
        }

        public Event PlayChange(int index, InstanceState parts)
        {
            _instances[index] = With(_instances[index], parts);
            return Tracker.Changed(index, new InstanceChange
            {
                At = parts.At,
                Rotation = parts.Rotation,
                Scale = parts.Scale,
                Custom = parts.Custom,
                Animation = parts.Animation,
                Values = parts.Values,
            });
        }

        public Event PlayAddition(InstanceState parts)
        {
            Instance instance = With(new Instance { Id = parts.Id }, parts);
            _instances.Add(instance);
            return Tracker.Added(instance, parts.Uid);
        }

        public Event PlayClearing()
        {
            _instances.Clear();
            return Tracker.Cleared();
        }

        public Pending<Receipt> Sync(List<Instance> contents)
        {
            _instances = new List<Instance>(contents);
            return Tracker.Sync(contents);
        }

        public ComponentState Describe()
        {
            var list = new ComponentState();
            foreach (Instance instance in _instances)
            {
                var state = new InstanceState
                {
                    At = instance.At,
                    Rotation = instance.Rotation,
                    Scale = instance.Scale,
                    Custom = instance.Custom ?? Array.Empty<float>(),
                    Id = instance.Id,
                    Animation = instance.Animation,
                };
                GameActor.Change(state.Values, instance.Values);
                list.Instances.Add(state);
            }
            return list;
        }

        private static Instance With(Instance instance, InstanceState parts)
        {
            var values = new Dictionary<string, Value>();
            GameActor.Change(values, instance.Values);
            GameActor.Change(values, parts.Values);
            instance.At = parts.At ?? instance.At;
            instance.Rotation = parts.Rotation ?? instance.Rotation;
            instance.Scale = parts.Scale ?? instance.Scale;
            instance.Custom = parts.Custom.Length > 0 ? parts.Custom : instance.Custom;
            instance.Animation = parts.Animation ?? instance.Animation;
            instance.Values = values;
            return instance;
        }

        private void TakeOut(int index)
        {
            if (_removal == Removal.Swaps)
            {
                _instances[index] = _instances[^1];
                index = _instances.Count - 1;
            }
            _instances.RemoveAt(index);
        }
    }
}
