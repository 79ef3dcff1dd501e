using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Wire;

namespace Coppice.Sending
{
    /// <summary>Takes a call's outcome, inside Tick. One of the two is null.</summary>
    internal delegate void Answer(Receipt? receipt, CoppiceException? error);

    /// <summary>Who hears of a call's outcome.</summary>
    internal readonly struct Listener
    {
        public Listener(Answer? answer, bool isAwaited)
        {
            Answer = answer;
            IsAwaited = isAwaited;
        }

        public Answer? Answer { get; }

        /// <summary>If false, the game must be told of a failure through the client's Error.</summary>
        public bool IsAwaited { get; }
    }

    /// <summary>The stretch of a batch that one call filled.</summary>
    internal struct Call
    {
        public int FirstEvent;
        public int EndEvent;
        public int FirstByte;
        public int EndByte;
        public Listener Listener;

        public readonly int Events => EndEvent - FirstEvent;
    }

    /// <summary>
    /// The events of successive calls, already encoded. The queue's lock guards it until it is sealed.
    /// </summary>
    internal sealed class GatheredBatch
    {
        private readonly TaskCompletionSource<bool> _done = new(TaskCreationOptions.RunContinuationsAsynchronously);
        private Effects _effects;

        public GatheredBatch(BatchKind kind, ulong epoch, Writer body, List<Call> calls)
        {
            Kind = kind;
            Epoch = epoch;
            Body = body;
            Calls = calls;
        }

        public BatchKind Kind { get; }

        /// <summary>The epoch in which its events were made.</summary>
        public ulong Epoch { get; }

        public Writer Body { get; }
        public List<Call> Calls { get; }
        public Effects Effects => _effects;
        public int Events { get; private set; }

        /// <summary>Is set once the batch is in flight, and can take no more.</summary>
        public bool IsSealed { get; set; }

        /// <summary>How many of its calls have their outcome.</summary>
        public int Concluded { get; set; }

        /// <summary>The head with which an earlier client sent the batch, until it has been sent so again.</summary>
        public Batch? SentHead { get; set; }

        /// <summary>Completes once every call has its outcome, and is cancelled if the client ends first.</summary>
        public Task Done => _done.Task;

        public bool Is(BatchKind kind) => (Kind & kind) != 0;

        // A start travels apart from what is around it, so that each entry is known to be before or after it.
        public bool Takes(in EncodedCall call, ulong epoch) =>
            !IsSealed && Kind == call.Kind && Epoch == epoch && !Is(BatchKind.Atomic) &&
            _effects.Lease == null && call.Effects.Lease == null &&
            Events + call.Count <= Limits.BatchEvents && Body.Length + call.Bytes.Count <= CallEncoder.MaxBytes;

        public void Add(in EncodedCall call, Listener listener)
        {
            Calls.Add(new Call
            {
                FirstEvent = Events,
                EndEvent = Events + call.Count,
                FirstByte = Body.Length,
                EndByte = Body.Length + call.Bytes.Count,
                Listener = listener,
            });
            Body.Raw(call.Bytes);
            Events += call.Count;
            _effects.Add(call.Effects);
        }

        public ArraySegment<byte> BytesOf(in Call first, in Call last) =>
            Body.Written.Slice(first.FirstByte, last.EndByte - first.FirstByte);

        public void Complete() => _done.SetResult(true);

        public void Cancel() => _done.SetCanceled();
    }
}
