using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Events;
using Coppice.Storage;
using Coppice.Wire;

namespace Coppice.Sending
{
    /// <summary>Keeps a send queue in an outbox.</summary>
    /// <remarks>
    /// It loses nothing, since a call is in the file before Send returns. It doubles nothing, since a request's id is
    /// synced before the request is sent. The next client sends that request again as it was, and the service knows the
    /// id. All later calls were never sent, and so may take new ids.
    /// </remarks>
    internal sealed class Journal : IDisposable
    {
        private readonly Outbox _outbox;

        // Only Add uses these, under the queue's lock.
        private readonly Writer _call = new();
        private readonly Batch _known = new();

        private Journal(Outbox outbox)
        {
            _outbox = outbox;
        }

        /// <summary>Opens the outbox, and gives what an earlier client left there, if anything.</summary>
        public static Journal Open(ClientOptions options, out Leftovers? left)
        {
            var outbox = Outbox.Open(options.Outbox!, $"shard \"{options.Shard}\" of world {options.World}");
            left = outbox.Held.Calls.Count == 0 ? null : new Leftovers(outbox.Held);
            return new Journal(outbox);
        }

        /// <summary>Stores a call as a Batch that has only what is known of it by now.</summary>
        public void Add(ArraySegment<byte> events, ulong epoch, bool isAtomic)
        {
            _known.Epoch = epoch;
            _known.Atomic = isAtomic;
            _call.Clear();
            _known.Write(_call);
            _call.Raw(events);
            _outbox.Add(_call.Written.ToArray());
        }

        public void Begin(int calls, Batch head) => _outbox.Begin(calls, head.ToByteArray());

        public void Finish(int calls, JournalNote note) => _outbox.Finish(calls, note.ToByteArray());

        public void ThrowIfHalted() => _outbox.ThrowIfHalted();

        public void Dispose() => _outbox.Dispose();
    }

    /// <summary>The fences that a client knew after its last answer.</summary>
    internal sealed class JournalNote : Message
    {
        private ulong _ended;

        public ulong Session { get; set; }
        public string Design { get; set; } = "";
        public Dictionary<ulong, ulong> Successors { get; set; } = new();

        internal override void Write(Writer writer)
        {
            writer.UInt64(1, Session);
            writer.String(2, Design);
            foreach (var (ended, next) in Successors)
            {
                writer.UInt64(3, ended);
                writer.UInt64(4, next);
            }
        }

        internal override void ReadField(Reader reader, uint tag)
        {
            switch (tag >> 3)
            {
                case 1: Session = reader.UInt64(); break;
                case 2: Design = reader.String(); break;
                case 3: _ended = reader.UInt64(); break;
                case 4: Successors[_ended] = reader.UInt64(); break;
                default: reader.Skip(tag); break;
            }
        }
    }

    /// <summary>What an earlier client left in the outbox.</summary>
    internal sealed class Leftovers
    {
        public Leftovers(OutboxContents held)
        {
            Calls = held.Calls.Select(Decode).ToList();
            Sent = held.Sent;
            Head = held.Sent == 0 ? null : Message.Parse(new Batch(), held.Head);
            Note = Message.Parse(new JournalNote(), held.Note);
        }

        public List<(EncodedCall Call, ulong Epoch)> Calls { get; }

        /// <summary>How many of the calls may have been sent, in the request with that head.</summary>
        public int Sent { get; }

        public Batch? Head { get; }
        public JournalNote Note { get; }

        private static (EncodedCall, ulong) Decode(byte[] bytes)
        {
            Batch stored = Message.Parse(new Batch(), bytes);
            int known = new Batch { Epoch = stored.Epoch, Atomic = stored.Atomic }.ToByteArray().Length;
            ArraySegment<byte> events = new ArraySegment<byte>(bytes).Slice(known);
            return (CallEncoder.Describe(stored.Events, stored.Atomic, events), stored.Epoch ?? 0);
        }
    }
}
