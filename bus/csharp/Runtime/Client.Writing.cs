using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Coppice.Designs;
using Coppice.Events;
using Coppice.Sending;

namespace Coppice
{
    public sealed partial class Client
    {
        private readonly CallEncoder _encoder = new();
        private readonly Event[] _single = new Event[1];

        /// <inheritdoc cref="Send(IReadOnlyList{Event})"/>
        public void Send(Event report) => Send(Single(report));

        /// <summary>Buffers events, and returns at once. They are encoded by then, and may be used again.</summary>
        /// <remarks>
        /// The events of one call commit together, after those of earlier calls. A later refusal goes to
        /// <see cref="Error"/>, and so do PutOut and a mistake such as a NaN. Other issues, such as a tree that another
        /// shard felled first, go unheard: use <see cref="Submit(Event)"/> where they matter.
        /// </remarks>
        /// <exception cref="CoppiceException">Nothing was buffered, as for Invalid, BufferFull or Closed.</exception>
        public void Send(IReadOnlyList<Event> reports) => Require(Buffer(reports, Manner.Plain, null));

        /// <inheritdoc cref="TrySend(IReadOnlyList{Event})"/>
        public bool TrySend(Event report) => TrySend(Single(report));

        /// <summary>Is like Send, but returns false if the buffer has no room. Try again after a later Tick.</summary>
        public bool TrySend(IReadOnlyList<Event> reports) => Buffer(reports, Manner.Plain, null);

        /// <inheritdoc cref="Submit(IReadOnlyList{Event})"/>
        public Pending<Receipt> Submit(Event report) => Submit(Single(report));

        /// <summary>
        /// Is like Send, for a caller who wants the outcome. The receipt has the issues and trigger results of this
        /// call alone, and their indexes count within it. A refusal is told only through the result.
        /// </summary>
        public Pending<Receipt> Submit(IReadOnlyList<Event> reports) => Submit(reports, Manner.Plain);

        /// <summary>
        /// Is like Submit, for events that must all be stored, or none. If one would be left out, the call fails with
        /// Conflict. Each such call takes a request of its own.
        /// </summary>
        public Pending<Receipt> SubmitAtomic(IReadOnlyList<Event> reports) => Submit(reports, Manner.Atomic);

        /// <summary>Is done once every event that is buffered now has been stored or refused.</summary>
        public Pending Flush()
        {
            var outcome = new Pending(Inbox, Unheeded.IsKept);
            Inbox.When(Queue.Flushed(), outcome.Conclude);
            return outcome;
        }

        /// <summary>
        /// Gives a level a design of any size, and is done with the hash of the world's new manifest. The world changes
        /// in one step at the end, after any events that are sent meanwhile.
        /// </summary>
        /// <param name="level">The level's name.</param>
        /// <param name="design">
        /// In Coppice's space, as from a <see cref="DesignBuilder"/>. It must not change meanwhile.
        /// </param>
        public Pending<string> PushDesign(string level, Design design)
        {
            var outcome = new Pending<string>(Inbox, Unheeded.IsReported);
            var set = new DesignSet();
            SendStaged(
                Stage(() => design),
                hash => set.Staged = hash,
                new Event { Level = level, DesignSet = set },
                (receipt, error) => outcome.Conclude(receipt?.Design, error));
            return outcome;
        }

        /// <summary>
        /// Moves the world to a build that the service holds. Shards pinned to the old one are fenced.
        /// </summary>
        public Pending Bind(string manifest) =>
            SendOwn(new Event { DesignSet = new DesignSet { Manifest = manifest } });

        /// <summary>Sends one of the client's own events, which no full buffer keeps out. It never throws.</summary>
        internal void SendOwn(Event report, Answer answer)
        {
            try
            {
                Buffer(Single(report), Manner.Urgent, answer);
            }
            catch (CoppiceException error)
            {
                Inbox.Post(() => answer(null, error));
            }
        }

        internal Pending SendOwn(Event report)
        {
            var outcome = new Pending(Inbox, Unheeded.IsReported);
            SendOwn(report, (_, error) => outcome.Conclude(error));
            return outcome;
        }

        /// <summary>Makes and stores a design on another thread, and gives its hash.</summary>
        internal Task<string> Stage(Func<Design> make) => Task.Run(() => DesignPages.Stage(_service, make()));

        internal void SendStaged(Task<string> staging, Action<string> setHash, Event report, Answer answer) =>
            Inbox.When(staging, (hash, error) =>
            {
                if (hash == null)
                {
                    answer(null, error);
                    return;
                }
                setHash(hash);
                SendOwn(report, answer);
            });

        private Event[] Single(Event report)
        {
            _single[0] = report;
            return _single;
        }

        private Pending<Receipt> Submit(IReadOnlyList<Event> reports, Manner manner)
        {
            var outcome = new Pending<Receipt>(Inbox, Unheeded.IsKept);
            Require(Buffer(reports, manner, outcome.Conclude));
            return outcome;
        }

        private void Require(bool wasBuffered)
        {
            if (!wasBuffered)
            {
                throw new CoppiceException(
                    ErrorCode.BufferFull,
                    $"{BufferedBytes} bytes of events wait for the service, and fill the buffer; " +
                    "send these again later, or raise BufferBytes");
            }
        }

        private bool Buffer(IReadOnlyList<Event> reports, Manner manner, Answer? answer)
        {
            EncodedCall call = _encoder.Encode(reports, isAtomic: manner == Manner.Atomic);
            var listener = new Listener(WithPredictions(reports, answer), isAwaited: answer != null);
            return Queue.TryAdd(call, reports, listener, mayOverfill: manner == Manner.Urgent);
        }

        /// <summary>Tells the levels what became of their actors' events, before the game hears of it.</summary>
        private static Answer? WithPredictions(IReadOnlyList<Event> reports, Answer? answer)
        {
            static Answer Telling(Action<Receipt?, int> answered, int index) =>
                (receipt, _) => answered(receipt, index);

            Answer? predictions = null;
            for (int i = 0; i < reports.Count; i++)
            {
                if (reports[i].Answered is { } answered)
                {
                    predictions += Telling(answered, i);
                }
            }
            return predictions + answer;
        }

        private enum Manner
        {
            Plain,
            Atomic,
            Urgent,
        }
    }
}
