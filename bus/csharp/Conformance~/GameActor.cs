using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Events;

namespace Coppice.Conformance
{
    /// <summary>An engine's actor. It keeps the latest record of each target of engine state.</summary>
    internal sealed class GameActor
    {
        private EngineState _engine = new();
        private List<GameRecord> _records = new();

        public GameActor(ActorState state)
        {
            State = state;
        }

        /// <summary>In the game's space.</summary>
        public ActorState State { get; set; }

        public Dictionary<string, GameList> Lists { get; } = new();

        public static void Change(Dictionary<string, Value> values, IReadOnlyDictionary<string, Value>? change)
        {
            foreach (var (name, value) in change ?? new Dictionary<string, Value>())
            {
                values.Remove(name);
                if (!value.IsNull)
                {
                    values.Add(name, value);
                }
            }
        }

        public void Play(ActorChanged change)
        {
            State.At = change.To ?? State.At;
            State.Rotation = change.Rotation ?? State.Rotation;
            State.Scale = change.Scale ?? State.Scale;
            State.HeldBy = change.HeldBy ?? State.HeldBy;
            State.Parent = change.Parent ?? State.Parent;
            Change(State.Values, change.Values);
        }

        public void LoadEngineState(ActorState saved)
        {
            _engine = saved.Engine ?? new EngineState();
            _records = saved.GameRecords;
        }

        public void PlayEngineEvent(Event change)
        {
            Put(_engine.Materials, change.MaterialChanged, each => each.Component);
            Put(_engine.Timelines, change.TimelineChanged, each => each.Component);
            Put(_engine.Montages, change.MontageChanged, each => $"{each.Component} {each.Montage}");
            Put(_engine.Audio, change.SoundChanged, each => each.Component);
            Put(_records, change.GameRecordSet, each => each.Key);
            _engine.Sequence = change.SequenceChanged ?? _engine.Sequence;
            _engine.Physics = change.PhysicsChanged ?? _engine.Physics;
            _engine.Montages.RemoveAll(montage => montage.Ended);
            _records.RemoveAll(record => record.Drop);
        }

        public ActorState Describe(EngineSpace space)
        {
            var described = new ActorState();
            described.MergeFrom(State.ToByteArray());
            described.At = State.At is { } at ? space.ToCoppice(at) : null;
            described.Rotation = State.Rotation is { } rotation ? space.ToCoppice(rotation) : null;
            described.Scale = State.Scale is { } scale ? space.ToCoppice(scale) : null;
            described.Engine = _engine;
            described.GameRecords.AddRange(
                _records.Select(each => new GameRecord { Key = each.Key, Data = each.Data }));
            return described;
        }

        private static void Put<T>(List<T> records, T? latest, Func<T, string> target) where T : class
        {
            if (latest != null)
            {
                records.RemoveAll(record => target(record) == target(latest));
                records.Add(latest);
            }
        }
    }
}
