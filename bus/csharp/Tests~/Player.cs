using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Events;

namespace Coppice.Tests
{
    /// <summary>
    /// A shard with one list, in which it plays at random among so few places that collisions are the rule.
    /// </summary>
    internal sealed class Player : IDisposable
    {
        private readonly ModelList _list;
        private readonly Random _random;
        private readonly bool _isSkinned;
        private ulong _heard;

        public Player(ClientOptions options, Instance[] design, Removal removal, Random random)
        {
            _list = new ModelList(removal, design);
            _random = random;
            _isSkinned = design[0].Id != null;
            Client = Client.Open(options);
            Client.EventHeard += heard => _heard = heard.Seq;
            Client.Error += error => Expect.Equal(error.Code, ErrorCode.StaleEpoch);
            Level = Client.Enter("Forest");
            Pines = Level.Track("Foliage", "Pines", design, _list, removal);
        }

        public Client Client { get; }
        public Level Level { get; }
        public Tracker Pines { get; }

        public static Vec3 SomePlace(Random random) => new(random.Next(4) * 100, 0, 0);

        public bool HasHeard(ulong seq) => _heard >= seq && Level.IsLoaded;

        public void Dispose() => Client.Dispose();

        /// <summary>Lists the instances by their keys, and checks that each key leads back to its index.</summary>
        public IEnumerable<string> Describe() => _list.Instances.Select((instance, index) =>
        {
            InstanceKey key = Pines.KeyAt(index);
            Expect.Equal(Pines.IndexOf(key), index);
            string wood = instance.Values?.GetValueOrDefault("wood").ToString() ?? "null";
            Scale3 scale = instance.Scale ?? Scale3.One;
            return $"{key.At}#{key.Nth} {key.Added} {key.Uid}: {instance.At} {scale} {instance.Custom![0]} {wood}";
        }).OrderBy(line => line, StringComparer.Ordinal).ToList();

        public void Act()
        {
            int index = _random.Next(_list.Instances.Count);
            Client.Send((_list.Instances.Count == 0 ? 0 : _random.Next(20)) switch
            {
                < 6 => Add(),
                < 11 => Remove(index),
                < 15 => Change(index, new InstanceChange { At = SomePlace(_random) }),
                < 17 => Change(index, new InstanceChange { Scale = new Scale3(_random.Next(2, 4), 1, 1) }),
                < 19 => Change(index, new InstanceChange { Values = SomeWood() }),
                _ => Clear(),
            });
        }

        private Dictionary<string, Value> SomeWood() =>
            new() { ["wood"] = _random.Next(2) == 0 ? Value.Null : _random.Next(3) };

        private Event Add()
        {
            var instance = new Instance { At = SomePlace(_random), Custom = new float[] { _random.Next(100, 1000) } };
            if (_isSkinned)
            {
                // Like an engine, take the lowest id that is free.
                instance.Id =
                    Enumerable.Range(0, int.MaxValue).First(id => _list.Instances.All(other => other.Id != id));
            }
            _list.Add(instance);
            return Pines.Added(instance, _random.Next(3) == 0 ? $"flag{_random.Next(2)}" : null);
        }

        private Event Remove(int index)
        {
            _list.Remove(index);
            return Pines.Removed(index);
        }

        private Event Change(int index, InstanceChange change)
        {
            _list.Set(index, _list.Instances[index].With(change));
            return Pines.Changed(index, change);
        }

        private Event Clear()
        {
            _list.Instances.Clear();
            return Pines.Cleared();
        }
    }
}
