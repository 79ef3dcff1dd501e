using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.ExceptionServices;
using System.Threading.Tasks;

namespace Coppice
{
    /// <summary>What an iterator of the game thread's work says each time that it can be paused.</summary>
    internal enum Step
    {
        /// <summary>A few microseconds' work is done, and there may be more.</summary>
        Done,

        /// <summary>Nothing can be done until another thread has.</summary>
        Waiting,
    }

    /// <summary>
    /// Takes what the client's threads have for the game, and runs it on the game thread within a budget.
    /// </summary>
    internal sealed class Inbox
    {
        /// <summary>No step begins after this share of the budget, so that the last one ends within it.</summary>
        private const double UsableShare = 0.8;

        private readonly ConcurrentQueue<Action> _answers = new();
        private readonly Queue<ExceptionDispatchInfo> _thrown = new();
        private readonly IEnumerator<Step> _work;
        private readonly Action<CoppiceException> _report;
        private readonly Action _beginTick;
        private bool _isTicking;

        /// <param name="work">Never ends. It goes on only while no answer waits.</param>
        /// <param name="report">Tells the game of a failure that no call waits for.</param>
        /// <param name="beginTick">Is called first in each Tick.</param>
        public Inbox(IEnumerable<Step> work, Action<CoppiceException> report, Action beginTick)
        {
            _beginTick = beginTick;
            _work = work.GetEnumerator();
            _report = report;
        }

        /// <summary>Has a later Tick do something. Any thread may call this.</summary>
        public void Post(Action answer) => _answers.Enqueue(answer);

        /// <summary>Has a later Tick tell of a failure. Any thread may call this.</summary>
        public void Report(CoppiceException error) => Post(() => _report(error));

        /// <summary>Has Tick give the outcome of some background work, once there is one.</summary>
        public void When(Task work, Action<CoppiceException?> conclude) => work.ContinueWith(
            done => Post(() => conclude(FailureOf(done))), TaskScheduler.Default);

        public void When<T>(Task<T> work, Action<T?, CoppiceException?> conclude) where T : class =>
            When(work, error => conclude(error == null ? work.Result : null, error));

        public static CoppiceException? FailureOf(Task done) => done.IsCompletedSuccessfully
            ? null
            : CoppiceException.From(done.Exception?.InnerException ?? new OperationCanceledException());

        /// <summary>Returns true if it ran out of time, and false if it ran out of work.</summary>
        public bool Tick(TimeSpan budget)
        {
            if (_isTicking)
            {
                throw new InvalidOperationException("a callback must not call Tick or Wait; await the call instead");
            }
            _isTicking = true;
            try
            {
                return RunSteps(budget);
            }
            finally
            {
                _isTicking = false;
            }
        }

        /// <summary>Calls the game, whose exception must not cut the client's own work short.</summary>
        public void Call(Action? callback)
        {
            try
            {
                callback?.Invoke();
            }
            catch (Exception thrown)
            {
                Rethrow(thrown);
            }
        }

        public void Call<T>(Action<T>? callback, T argument) => Call(() => callback?.Invoke(argument));

        /// <summary>Has Tick throw an exception once the present step is complete.</summary>
        public void Rethrow(Exception thrown) => _thrown.Enqueue(ExceptionDispatchInfo.Capture(thrown));

        private bool RunSteps(TimeSpan budget)
        {
            double deadline = Stopwatch.GetTimestamp() + budget.TotalSeconds * UsableShare * Stopwatch.Frequency;
            _beginTick();
            bool hasMore;
            do
            {
                hasMore = RunStep();
                if (_thrown.Count > 0)
                {
                    _thrown.Dequeue().Throw();
                }
            }
            while (hasMore && Stopwatch.GetTimestamp() < deadline);
            return hasMore;
        }

        private bool RunStep()
        {
            if (_answers.TryDequeue(out Action? answer))
            {
                answer();
                return true;
            }
            if (!_work.MoveNext())
            {
                throw new InvalidOperationException("an earlier Tick has failed for good; dispose of the client");
            }
            return _work.Current == Step.Done || !_answers.IsEmpty;
        }
    }
}
