using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Wire;

namespace Coppice.Sending
{
    /// <summary>
    /// The batches that have no answer yet, oldest first. The game thread adds to it and the sender takes from it. Its
    /// lock is never held during a request or a sync.
    /// </summary>
    internal sealed class SendQueue
    {
        private readonly object _gate = new();
        private readonly Queue<GatheredBatch> _batches = new();
        private readonly Epochs _epochs = new();
        private readonly int _capacity;
        private GatheredBatch? _last;

        // A finished batch, whose memory the next one takes over.
        private GatheredBatch? _spare;

        // What the sender last waited on.
        private TaskCompletionSource<bool>? _wake;
        private Journal? _journal;
        private CoppiceException? _refusal;
        private int _bytes;

        public SendQueue(int capacity)
        {
            _capacity = capacity;
        }

        public int Bytes => Volatile.Read(ref _bytes);

        public bool IsJournaled => Volatile.Read(ref _journal) != null;

        /// <summary>Returns false if there is no room. An empty queue has room for any call.</summary>
        public bool TryAdd(in EncodedCall call, IReadOnlyList<Event> events, Listener listener, bool mayOverfill)
        {
            lock (_gate)
            {
                if (_refusal != null)
                {
                    throw _refusal.Reworded(_refusal.Message, index: null);
                }
                if (!mayOverfill && _bytes > 0 && call.Bytes.Count > _capacity - _bytes)
                {
                    return false;
                }
                ulong epoch = _epochs.Of(events);
                _journal?.Add(call.Bytes, epoch, (call.Kind & BatchKind.Atomic) != 0);
                Append(call, epoch, listener, joinsLast: _last?.Takes(call, epoch) == true);
                return true;
            }
        }

        /// <summary>Makes the queue that of an earlier client.</summary>
        public void Requeue(Leftovers left)
        {
            lock (_gate)
            {
                foreach (var (from, to) in left.Note.Successors)
                {
                    _epochs.Follow(from, to);
                }
                for (int i = 0; i < left.Calls.Count; i++)
                {
                    // The calls that were sent together stay so, and no other joins them.
                    var (call, epoch) = left.Calls[i];
                    bool joins = i > 0 && (i < left.Sent || (i > left.Sent && _last!.Takes(call, epoch)));
                    Append(call, epoch, default, joins);
                }
                _batches.Peek().SentHead = left.Head;
            }
        }

        /// <summary>
        /// Places the calls that were made while opening in an epoch, and keeps all calls in a journal.
        /// </summary>
        public void Open(ulong epoch, Journal? journal)
        {
            lock (_gate)
            {
                _epochs.Follow(0, epoch);
                _journal = journal;
                foreach (GatheredBatch batch in _batches)
                {
                    foreach (Call call in batch.Calls)
                    {
                        journal?.Add(batch.BytesOf(call, call), epoch, batch.Is(BatchKind.Atomic));
                    }
                }
            }
        }

        /// <summary>Has all further calls fail, with the first cause that is given.</summary>
        public void Refuse(CoppiceException cause)
        {
            lock (_gate)
            {
                _refusal ??= cause;
            }
        }

        /// <summary>
        /// Completes once all that is buffered now has its outcome, and is cancelled if it never will.
        /// </summary>
        public Task Flushed()
        {
            lock (_gate)
            {
                return _last?.Done ?? Task.CompletedTask;
            }
        }

        /// <summary>Wakes the sender, if it has something to do.</summary>
        public void Wake()
        {
            TaskCompletionSource<bool>? wake;
            lock (_gate)
            {
                wake = _batches.Count > 0 ? _wake : null;
            }
            wake?.TrySetResult(true);
        }

        /// <summary>Completes at once if there is a batch, and otherwise when the sender is woken for one.</summary>
        public Task Woken()
        {
            lock (_gate)
            {
                _wake = _batches.Count > 0 ? null : new(TaskCreationOptions.RunContinuationsAsynchronously);
                return _wake?.Task ?? Task.CompletedTask;
            }
        }

        public GatheredBatch? SealOldest()
        {
            lock (_gate)
            {
                if (_batches.TryPeek(out GatheredBatch? oldest))
                {
                    oldest.IsSealed = true;
                }
                return oldest;
            }
        }

        public void RemoveOldest()
        {
            lock (_gate)
            {
                _spare = _batches.Dequeue();
                _bytes -= _spare.Body.Length;
            }
        }

        public void Reach(ulong epoch, string? loaded = null)
        {
            lock (_gate)
            {
                _epochs.Reach(epoch, loaded);
            }
        }

        public void Forget(string level)
        {
            lock (_gate)
            {
                _epochs.Forget(level);
            }
        }

        public void Follow(ulong from, ulong to)
        {
            lock (_gate)
            {
                _epochs.Follow(from, to);
            }
        }

        public ulong CurrentEpoch(GatheredBatch batch)
        {
            lock (_gate)
            {
                return _epochs.Current(batch.Epoch);
            }
        }

        /// <summary>Lists the successions of epochs that a buffered call may need.</summary>
        public Dictionary<ulong, ulong> NeededSuccessors()
        {
            lock (_gate)
            {
                ulong oldest = _batches.Select(batch => batch.Epoch).DefaultIfEmpty(ulong.MaxValue).Min();
                return new Dictionary<ulong, ulong>(_epochs.Successors.Where(pair => pair.Key >= oldest));
            }
        }

        private void Append(in EncodedCall call, ulong epoch, Listener listener, bool joinsLast)
        {
            if (!joinsLast)
            {
                _spare?.Body.Clear();
                _spare?.Calls.Clear();
                _last = new GatheredBatch(call.Kind, epoch, _spare?.Body ?? new Writer(), _spare?.Calls ?? new());
                _spare = null;
                _batches.Enqueue(_last);
            }
            _last!.Add(call, listener);
            _bytes += call.Bytes.Count;
        }
    }
}
