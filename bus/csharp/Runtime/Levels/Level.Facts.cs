using System.Collections.Generic;
using Coppice.Events;

namespace Coppice
{
    // Routes the log's facts to the trackers and to the actors.
    public sealed partial class Level
    {
        /// <summary>Says whether a fact is later than the level's state.</summary>
        internal bool Lacks(Event fact) => _seq > 0 && fact.Seq > _seq;

        /// <summary>Says whether a fact is news for an actor, which it isn't if a state has it or will have.</summary>
        internal bool Lacks(string actor, ulong seq) => seq > SeqOf(actor) && !_wantedActors.Contains(actor);

        internal void MoveIn(string actor, ulong seq)
        {
            if (Lacks(actor, seq))
            {
                Refresh(actor);
            }
        }

        internal IEnumerable<Step> Apply(Event fact) => WhileIn(Route(fact));

        private IEnumerable<Step> Route(Event fact)
        {
            foreach (Step step in AwaitIndexes())
            {
                yield return step;
            }
            if (fact.Seq > _lastActorSeq)
            {
                _actorSeqs.Clear();
            }
            ApplyToComponent(fact);
            if ((fact.InstancesRegrown ?? fact.InstancesReset ?? fact.InstancesDelisted) is { } decision)
            {
                foreach (UndoneChange entry in decision.Instances)
                {
                    TrackerFor(entry.Actor, entry.Component, fact)?.Apply(entry, fact.InstancesDelisted != null);
                    yield return Step.Done;
                }
            }
            foreach (Step step in _actors.Apply(fact))
            {
                yield return step;
            }
        }

        private void ApplyToComponent(Event fact)
        {
            bool own = fact.Shard == Client.Shard;
            switch (fact)
            {
                case { InstanceRemoved: { } removed }:
                    TrackerFor(removed.Actor, removed.Component, fact)?.Apply(removed, own);
                    break;
                case { InstanceChanged: { } changed }:
                    TrackerFor(changed.Actor, changed.Component, fact)?.Apply(changed, own);
                    break;
                case { InstanceAdded: { } added }:
                    TrackerFor(added.Actor, added.Component, fact)?.Apply(added, own);
                    break;
                case { ComponentAdded: { } added } when Reaches(added.Actor, fact):
                    _isAnnouncingNew = true;
                    AddComponent(added);
                    _isAnnouncingNew = false;
                    break;
                case { ComponentRemoved: { } removed } when Reaches(removed.Actor, fact):
                    RemoveComponent(new ComponentName(removed.Actor, removed.Component));
                    break;
                case { LevelBuilt: { } built }:
                    built.EndedComponents.ForEach(ended => EndInBuild(ended, fact));
                    break;
                default:
                    break;
            }
        }

        private void EndInBuild(ComponentRemoved ended, Event fact)
        {
            // The service spares one that has gained an instance meanwhile.
            var name = new ComponentName(ended.Actor, ended.Component);
            if (Reaches(ended.Actor, fact) && _components.Find(name)?.HasAddedInstances != true)
            {
                RemoveComponent(name);
            }
        }

        // Until the log shows that the game has spawned or destroyed an actor, facts under its name are for another.
        private bool Reaches(string actor, Event fact) => Lacks(actor, fact.Seq) && !_actors.IsComingOrGoing(actor);

        private Tracker? TrackerFor(string actor, string component, Event fact) =>
            Reaches(actor, fact) && _components.Find(new(actor, component)) is { IsSyncing: false } tracker
                ? tracker
                : null;

        private void AddComponent(ComponentAdded added)
        {
            var name = new ComponentName(added.Actor, added.Component);
            bool isNew = _components.NoteAdded(name);
            if (isNew && _components.Find(name) == null)
            {
                Raise(ComponentAdded, added);
            }
        }

        private void RemoveComponent(ComponentName name)
        {
            bool wasKnown = _components.NoteRemoved(name);
            if (wasKnown)
            {
                _components.Remove(_components.Find(name));
                Raise(ComponentRemoved, new ComponentRemoved { Actor = name.Actor, Component = name.Component });
            }
        }
    }
}
