using System;
using System.Collections.Generic;
using Coppice.Events;
using Coppice.Wire;

namespace Coppice.Sending
{
    /// <summary>What the events of one batch have in common.</summary>
    [Flags]
    internal enum BatchKind
    {
        Append = 0,
        Control = 1,

        /// <summary>They only say where the shard is, which holds in any epoch.</summary>
        Presence = 2,

        /// <summary>A pinned manifest must not refuse them: binding another, starting and leaving.</summary>
        AnyBuild = 4,

        /// <summary>They are one call's, so that no other call's event can refuse them.</summary>
        Atomic = 8,
    }

    /// <summary>What a batch has if any of its events does.</summary>
    internal struct Effects
    {
        public bool MovesClock;
        public bool Enters;

        /// <summary>The lease of the last shard_started, in seconds, if there is one.</summary>
        public double? Lease;

        public void Add(in Effects later)
        {
            MovesClock |= later.MovesClock;
            Enters |= later.Enters;
            Lease = later.Lease ?? Lease;
        }
    }

    /// <summary>One call's events, as a batch holds them.</summary>
    internal struct EncodedCall
    {
        public BatchKind Kind;
        public Effects Effects;
        public int Count;
        public ArraySegment<byte> Bytes;
    }

    /// <summary>Checks a call's events, says how they must travel, and encodes them.</summary>
    internal sealed class CallEncoder
    {
        /// <summary>Leaves room for a batch's other fields.</summary>
        public const int MaxBytes = Limits.BatchBytes - Limits.NameBytes - 256;

        /// <summary>The number of Batch.events.</summary>
        private const int EventsField = 3;

        private readonly Writer _writer = new();

        /// <summary>The result's bytes are good until the next call.</summary>
        public EncodedCall Encode(IReadOnlyList<Event> events, bool isAtomic)
        {
            if (events.Count == 0)
            {
                throw new CoppiceException(ErrorCode.Invalid, "no events were given");
            }
            if (events.Count > Limits.BatchEvents)
            {
                throw TooLarge($"{events.Count} events", Limits.BatchEvents);
            }
            _writer.Clear();
            for (int i = 0; i < events.Count; i++)
            {
                string? fault =
                    events[i] == null ? "an event is null" : events[i].Fault() ?? VerbFault(events[i], events[0]);
                if (fault != null)
                {
                    throw new CoppiceException(ErrorCode.Invalid, fault) { Index = i };
                }
                _writer.Message(EventsField, events[i]);
            }
            if (_writer.Length > MaxBytes)
            {
                throw TooLarge($"{_writer.Length} bytes of events", MaxBytes);
            }
            return Describe(events, isAtomic, _writer.Written);
        }

        public static EncodedCall Describe(IReadOnlyList<Event> events, bool isAtomic, ArraySegment<byte> bytes)
        {
            var call = new EncodedCall { Count = events.Count, Bytes = bytes };
            bool isPresence = true;
            bool setsDesign = false;
            for (int i = 0; i < events.Count; i++)
            {
                Event each = events[i];
                call.Effects.MovesClock |= each.Has(EventTraits.Clock);
                call.Effects.Enters |= each.Kind == EventKind.LevelEntered;
                call.Effects.Lease = each.ShardStarted?.Lease ?? call.Effects.Lease;
                isPresence &= each.Kind is EventKind.LevelEntered or EventKind.LevelLeft or EventKind.ShardStarted;
                setsDesign |= each.Kind == EventKind.DesignSet;
            }
            call.Kind |= events[0].Has(EventTraits.Control) ? BatchKind.Control : 0;
            call.Kind |= isPresence ? BatchKind.Presence : 0;
            call.Kind |= setsDesign || (isPresence && !call.Effects.Enters) ? BatchKind.AnyBuild : 0;
            call.Kind |= isAtomic ? BatchKind.Atomic : 0;
            return call;
        }

        private static string? VerbFault(Event each, Event first) =>
            each == first || each.Has(EventTraits.Control) == first.Has(EventTraits.Control)
                ? null
                : $"{each.Kind} and {first.Kind} go by different verbs; send them apart";

        private static CoppiceException TooLarge(string what, int limit) =>
            new(ErrorCode.TooLarge, $"{what} are more than can commit together; give at most {limit} a call");
    }
}
