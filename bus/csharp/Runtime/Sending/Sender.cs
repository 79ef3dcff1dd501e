using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Net;
using Coppice.Wire;

namespace Coppice.Sending
{
    /// <summary>
    /// Sends a queue's batches, each as soon as the one before is answered, so batches grow with the load. One task
    /// drives it.
    /// </summary>
    /// <remarks>
    /// Waking a thread costs ten times what reporting a felling does, so a call doesn't. Tick does, once for all of a
    /// frame's events. For a game that isn't ticking, the sender also looks by itself.
    /// </remarks>
    internal sealed class Sender
    {
        private static readonly TimeSpan LongestSleep = TimeSpan.FromMilliseconds(20);

        private readonly ClientOptions _options;
        private readonly Service _service;
        private readonly Inbox _inbox;
        private Journal? _journal;
        private string _design;
        private long _session;

        public Sender(ClientOptions options, Service service, Inbox inbox)
        {
            _options = options;
            _service = service;
            _inbox = inbox;
            _design = options.Design ?? "";
            Queue = new SendQueue(options.BufferBytes);
        }

        /// <summary>Gives the session and the lease of a run that has begun.</summary>
        public event Action<ulong, double>? RunBegan;

        /// <summary>Says that a start or an entry is stored, so there is something to watch.</summary>
        public event Action? Joined;

        public SendQueue Queue { get; }

        /// <summary>That of the client's latest start. Any thread may read it.</summary>
        public ulong? Session => Interlocked.Read(ref _session) is not 0 and var session ? (ulong)session : null;

        /// <summary>How many events had no answer when the client ended.</summary>
        public int Abandoned { get; private set; }

        public async Task Open()
        {
            ulong epoch = await PresentEpoch(Timing.Opening).ConfigureAwait(false);
            if (_options.Outbox != null)
            {
                _journal = Journal.Open(_options, out Leftovers? left);
                if (left != null)
                {
                    await SendLeftovers(left).ConfigureAwait(false);
                    epoch = await PresentEpoch(Timing.Cheap).ConfigureAwait(false);
                }
                _journal.Finish(0, new JournalNote { Design = _design });
                _journal.ThrowIfHalted();
            }
            Queue.Open(epoch, _journal);
        }

        public async Task SendUntilCancelled()
        {
            while (true)
            {
                await SendAll().ConfigureAwait(false);
                await Task.WhenAny(Queue.Woken(), Task.Delay(LongestSleep)).ConfigureAwait(false);
                _service.Life.ThrowIfCancellationRequested();
            }
        }

        /// <summary>Fails every call that has no outcome yet, and leaves them in the outbox.</summary>
        public void Abandon(CoppiceException cause)
        {
            _journal?.Dispose();
            while (Queue.SealOldest() is { } batch)
            {
                var rest = new Request(batch, batch.Concluded, batch.Calls.Count);
                Abandoned += rest.Events;
                rest.Fail(cause, _inbox);
                Queue.RemoveOldest();
                batch.Cancel();
            }
        }

        // They go out under the old run's session, design and epochs, and so meet the fences that they would have met
        // without the crash. That run has a sender of its own, since the new one owes nothing to it.
        private Task SendLeftovers(Leftovers left)
        {
            var earlier = new Sender(_options, _service, _inbox)
            {
                _journal = _journal,
                _design = left.Note.Design,
                _session = (long)left.Note.Session,
            };
            earlier.Queue.Requeue(left);
            return earlier.SendAll();
        }

        private async Task SendAll()
        {
            while (Queue.SealOldest() is { } batch)
            {
                await Deliver(batch).ConfigureAwait(false);
                Queue.RemoveOldest();
                batch.Complete();
            }
        }

        /// <summary>
        /// Gives each of a batch's calls its outcome, in order. If the service refuses them for one event, the calls
        /// before and after that one go on without it.
        /// </summary>
        private async Task Deliver(GatheredBatch batch)
        {
            // The calls that were blamed and have yet to be told, the earliest on top.
            var blamed = new Stack<(int Call, CoppiceException Error)>();
            while (batch.Concluded < batch.Calls.Count)
            {
                int end = blamed.Count > 0 ? blamed.Peek().Call : batch.Calls.Count;
                if (end == batch.Concluded)
                {
                    Conclude(new Request(batch, end, end + 1), null, blamed.Pop().Error);
                    continue;
                }
                var request = new Request(batch, batch.Concluded, end);
                var (receipt, error) = await Send(request).ConfigureAwait(false);
                if (error != null && request.Blame(error) is { } blame)
                {
                    blamed.Push(blame);
                }
                else
                {
                    Conclude(request, receipt, error);
                }
            }
        }

        private void Conclude(Request request, Receipt? receipt, CoppiceException? error)
        {
            _journal?.Finish(
                request.Calls,
                new JournalNote { Session = Session ?? 0, Design = _design, Successors = Queue.NeededSuccessors() });
            request.Batch.Concluded += request.Calls;
            if (receipt != null)
            {
                request.Succeed(receipt, _inbox);
            }
            else
            {
                request.Fail(error!, _inbox);
            }
        }

        /// <summary>Sends some of a batch's calls until the service gives a final answer.</summary>
        private async Task<(Receipt?, CoppiceException?)> Send(Request request)
        {
            GatheredBatch batch = request.Batch;
            ulong? epoch = Queue.CurrentEpoch(batch);
            while (true)
            {
                try
                {
                    epoch ??= await PresentEpoch(Timing.Cheap).ConfigureAwait(false);
                    Batch head = batch.SentHead ?? NewHead(batch, epoch.Value);
                    batch.SentHead = null;
                    _journal?.Begin(request.Calls, head);
                    Receipt receipt = await Post(head, request).ConfigureAwait(false);
                    Learn(batch, head.Epoch ?? 0, receipt);
                    return (receipt, null);
                }
                catch (CoppiceException error) when (error.Code == ErrorCode.StaleEpoch && batch.Is(BatchKind.Presence))
                {
                    epoch = null;
                }
                catch (CoppiceException error)
                {
                    return (null, error);
                }
            }
        }

        private Batch NewHead(GatheredBatch batch, ulong epoch) => new()
        {
            Id = Ulid.New(),
            Shard = _options.Shard,
            Session = Session,
            Settle = _options.Settle && batch.Effects.MovesClock,
            Atomic = batch.Is(BatchKind.Atomic),
            Epoch = epoch == 0 ? null : epoch,
            Design = batch.Is(BatchKind.AnyBuild) ? "" : _design,
        };

        private Task<Receipt> Post(Batch head, Request request)
        {
            // Protobuf messages merge when their bytes are joined.
            var body = new Writer();
            head.Write(body);
            body.Raw(request.Bytes);
            string verb = request.Batch.Is(BatchKind.Control) ? "control" : "append";
            Timing timing = head.Settle ? Timing.Settling : Timing.Cheap;
            return _service.Call(verb, body.Written.ToArray(), () => new Receipt(), timing);
        }

        /// <summary>Takes from a receipt what later batches must carry.</summary>
        private void Learn(GatheredBatch batch, ulong sentEpoch, Receipt receipt)
        {
            if (receipt.Session != 0)
            {
                Interlocked.Exchange(ref _session, (long)receipt.Session);
                RunBegan?.Invoke(receipt.Session, batch.Effects.Lease ?? 0);
            }
            if (_design.Length > 0 && receipt.Design.Length > 0)
            {
                _design = receipt.Design;
            }
            // The batch passed the fence, so only its own events can have begun another epoch.
            Queue.Follow(sentEpoch, receipt.Epoch);
            if (batch.Effects.Enters)
            {
                Queue.Reach(receipt.Epoch);
            }
            if (batch.Effects.Enters || receipt.Session != 0)
            {
                Joined?.Invoke();
            }
        }

        private async Task<ulong> PresentEpoch(Timing timing)
        {
            try
            {
                var request = new ReadRequest { Limit = 1 };
                return (await _service.Call("read", request, () => new History(), timing).ConfigureAwait(false)).Epoch;
            }
            catch (CoppiceException error) when (error.Code == ErrorCode.NotFound)
            {
                return 0;
            }
        }
    }
}
