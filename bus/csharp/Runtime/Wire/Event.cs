using System;
using Coppice.Wire;

namespace Coppice.Events
{
    /// <summary>What the schema's options say of a kind of event.</summary>
    [Flags]
    internal enum EventTraits
    {
        OfWorld = 0,
        OfLevel = 1,
        Append = 2,
        Control = 4,
        Clock = 8,
        Reloads = 16,
    }

    public sealed partial class Event
    {
        /// <summary>Hears the outcome of the call that sends the event, and its index there.</summary>
        internal Action<Receipt?, int>? Answered { get; set; }

        internal bool Has(EventTraits trait) => (Traits & trait) != 0;

        /// <summary>Says why a shard can't send the event, or returns null.</summary>
        internal string? Fault()
        {
            if (_choice == null)
            {
                return "the event has no body; set one, such as InstanceRemoved";
            }
            EventTraits traits = Traits;
            if ((traits & (EventTraits.Append | EventTraits.Control)) == 0)
            {
                return $"{Kind} is the service's to write, not a shard's";
            }
            string? inBody = _choice.FieldFault() ?? InstanceChanged?.EmptyFault();
            if (inBody != null)
            {
                return $"{Kind}.{inBody}";
            }
            return FieldFault() ??
                Check.Name("level", Level, needed: (traits & EventTraits.OfLevel) != 0) ??
                Check.Name("player", Player, needed: false);
        }
    }

    public sealed partial class InstanceChanged
    {
        internal InstanceChange Parts => new()
        {
            At = To,
            Rotation = Rotation,
            Scale = Scale,
            Custom = Custom,
            Animation = Animation,
            Values = _values,
        };

        internal string? EmptyFault() =>
            Parts == default && _add is not { Count: > 0 } && _expect is not { Count: > 0 }
                ? "to: is missing, and so is every other part; give what has changed"
                : null;
    }

    public sealed partial class InstanceAdded
    {
        internal Instance Instance => new Instance { Id = Id }.With(new InstanceChange
        {
            At = At,
            Rotation = Rotation,
            Scale = Scale,
            Custom = Custom,
            Animation = Animation,
            Values = _values,
        });
    }

    public sealed partial class InstanceState
    {
        internal InstanceChange Parts => new()
        {
            At = To,
            Rotation = Rotation,
            Scale = Scale,
            Custom = Custom,
            Animation = Animation,
            Values = _values,
        };
    }
}
