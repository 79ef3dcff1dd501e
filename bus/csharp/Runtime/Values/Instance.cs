using System;
using System.Collections.Generic;

namespace Coppice
{
    /// <summary>
    /// One entry of an instanced mesh's list. A part that is null is the engine's default: no rotation, a scale of one,
    /// no custom values.
    /// </summary>
    public struct Instance : IEquatable<Instance>
    {
        /// <summary>Where it stands, in world space.</summary>
        public Vec3 At { get; set; }
        public Quat? Rotation { get; set; }
        public Scale3? Scale { get; set; }
        public float[]? Custom { get; set; }

        /// <summary>For a skinned instance only.</summary>
        public int? Id { get; set; }

        /// <summary>For a skinned instance only.</summary>
        public int? Animation { get; set; }

        /// <summary>What play has noted on it, such as the wood left in a tree. A design holds none.</summary>
        public IReadOnlyDictionary<string, Value>? Values { get; set; }

        public static bool operator ==(Instance left, Instance right) => left.Equals(right);
        public static bool operator !=(Instance left, Instance right) => !left.Equals(right);
        public readonly bool Equals(Instance other) => Id == other.Id && Parts.Equals(other.Parts);
        public override readonly bool Equals(object? obj) => obj is Instance other && Equals(other);
        public override readonly int GetHashCode() => At.GetHashCode();
        public override readonly string ToString() => $"instance at {At}";

        /// <summary>The change that sets all of this instance but its id.</summary>
        internal readonly InstanceChange Parts => new()
        {
            At = At,
            Rotation = Rotation,
            Scale = Scale,
            Custom = Custom,
            Animation = Animation,
            Values = Values,
        };

        internal readonly Instance With(in InstanceChange change)
        {
            var changed = new Instance
            {
                At = change.At ?? At,
                Rotation = change.Rotation ?? Rotation,
                Scale = change.Scale ?? Scale,
                Custom = change.Custom is { Length: > 0 } ? change.Custom : Custom,
                Id = Id,
                Animation = change.Animation ?? Animation,
                Values = Values,
            };
            if (change.Values is { Count: > 0 })
            {
                var values = Values == null ? new Dictionary<string, Value>() : new Dictionary<string, Value>(Values);
                values.Change(change.Values);
                changed.Values = values.OrNull();
            }
            return changed;
        }

        /// <summary>Lets the game reuse the array and the dictionary that it handed over.</summary>
        internal readonly Instance Copy() => new Instance { Id = Id }.With(Parts.Copy());
    }
}
