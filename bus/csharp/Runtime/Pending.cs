using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Coppice
{
    /// <summary>What becomes of a failure whose <see cref="Pending"/> the game has never looked at.</summary>
    internal enum Unheeded
    {
        IsKept,
        IsReported,
    }

    /// <summary>
    /// The outcome of a call, now or to come. Poll it, or await it. Unlike a Task, it is completed inside
    /// <see cref="Client.Tick"/>, and that is where every await of it goes on, whatever the synchronization context.
    /// </summary>
    public class Pending
    {
        private readonly Inbox _inbox;
        private Unheeded _unheeded;
        private Action? _continuations;
        private CoppiceException? _error;
        private bool _isDone;

        internal Pending(Inbox inbox, Unheeded unheeded)
        {
            _inbox = inbox;
            _unheeded = unheeded;
        }

        /// <summary>Whether the call has succeeded or failed.</summary>
        public bool IsDone
        {
            get
            {
                _unheeded = Unheeded.IsKept;
                return _isDone;
            }
        }

        /// <summary>Why the call has failed, or null.</summary>
        public CoppiceException? Error => IsDone ? _error : null;

        public Awaiter GetAwaiter() => new(this);

        /// <summary>
        /// Blocks and ticks the client until the call is done, and throws its error. It is for tools and for shutting
        /// down, where there is no game loop. Closing or disposing of the client ends every call.
        /// </summary>
        /// <exception cref="TimeoutException">The time has passed. The call goes on.</exception>
        public void Wait(TimeSpan timeout)
        {
            var waited = Stopwatch.StartNew();
            while (!IsDone)
            {
                if (waited.Elapsed > timeout)
                {
                    throw new TimeoutException($"the call has had no answer in {timeout.TotalSeconds} s");
                }
                bool hasMore = _inbox.Tick(TimeSpan.Zero);
                if (!hasMore && !_isDone)
                {
                    Thread.Sleep(1);
                }
            }
            ThrowUnlessSucceeded();
        }

        /// <summary>Gives the outcome, unless there is one already.</summary>
        internal void Conclude(CoppiceException? error) => Conclude(error, quietly: false);

        /// <summary>Quietly is for a failure that the game has caused, or hears of in another way.</summary>
        internal void Conclude(CoppiceException? error, bool quietly)
        {
            if (_isDone)
            {
                return;
            }
            _isDone = true;
            _error = error;
            if (error != null && !quietly && _unheeded == Unheeded.IsReported)
            {
                _inbox.Report(error);
            }
            foreach (Action continuation in _continuations?.GetInvocationList() ?? Array.Empty<Delegate>())
            {
                _inbox.Call(continuation);
            }
            _continuations = null;
        }

        /// <summary>Has a later Tick give a failure quietly, and so may be called outside one.</summary>
        internal void Fail(CoppiceException error) => _inbox.Post(() => Conclude(error, quietly: true));

        private protected void ThrowUnlessSucceeded()
        {
            if (!IsDone)
            {
                throw new InvalidOperationException("the call has no outcome yet; await it, or poll IsDone");
            }
            if (_error != null)
            {
                throw _error;
            }
        }

        private protected void Continue(Action continuation)
        {
            if (IsDone)
            {
                _inbox.Post(continuation);
            }
            else
            {
                _continuations += continuation;
            }
        }

        /// <summary>For the compiler.</summary>
        public readonly struct Awaiter : INotifyCompletion
        {
            private readonly Pending _pending;

            internal Awaiter(Pending pending)
            {
                _pending = pending;
            }

            public bool IsCompleted => _pending.IsDone;
            public void OnCompleted(Action continuation) => _pending.Continue(continuation);
            public void GetResult() => _pending.ThrowUnlessSucceeded();
        }
    }

    /// <summary>The outcome of a call that has a result.</summary>
    public sealed class Pending<T> : Pending where T : class
    {
        private T? _result;

        internal Pending(Inbox inbox, Unheeded unheeded) : base(inbox, unheeded)
        {
        }

        /// <summary>
        /// The result of a call that is done. It throws the error of one that has failed, and never blocks.
        /// </summary>
        public T Result
        {
            get
            {
                ThrowUnlessSucceeded();
                return _result!;
            }
        }

        public new Awaiter GetAwaiter() => new(this);

        /// <inheritdoc cref="Pending.Wait"/>
        public new T Wait(TimeSpan timeout)
        {
            base.Wait(timeout);
            return Result;
        }

        internal void Conclude(T? result, CoppiceException? error)
        {
            _result = result;
            Conclude(error);
        }

        /// <summary>For the compiler.</summary>
        public new readonly struct Awaiter : INotifyCompletion
        {
            private readonly Pending<T> _pending;

            internal Awaiter(Pending<T> pending)
            {
                _pending = pending;
            }

            public bool IsCompleted => _pending.IsDone;
            public void OnCompleted(Action continuation) => _pending.Continue(continuation);
            public T GetResult() => _pending.Result;
        }
    }
}
