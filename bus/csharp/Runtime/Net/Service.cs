using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Threading;
using System.Threading.Tasks;
using Coppice.Events;

namespace Coppice.Net
{
    /// <summary>
    /// Calls the verbs of one world. A request is sent again, unchanged, until it has a final answer or the client
    /// closes, and the game is told while that lasts. Any thread may use it.
    /// </summary>
    internal sealed class Service
    {
        private static readonly TimeSpan FirstBackoff = TimeSpan.FromMilliseconds(10);
        private static readonly TimeSpan LongestBackoff = TimeSpan.FromMilliseconds(500);
        private static readonly TimeSpan TellAfter = TimeSpan.FromSeconds(2);
        private static readonly TimeSpan TellEvery = TimeSpan.FromSeconds(30);
        private static readonly TimeSpan OpeningPatience = TimeSpan.FromSeconds(10);

        private readonly ClientOptions _options;
        private readonly ITransport _transport;
        private readonly Action<CoppiceException> _report;
        private readonly int _serverCount;
        private readonly object _gate = new();

        // Runs from when the game was last told of the present outage.
        private readonly Stopwatch _sinceTold = new();
        private Route _route;

        public Service(
            ClientOptions options, Uri[] servers, ITransport transport, Action<CoppiceException> report,
            CancellationToken life)
        {
            _options = options;
            _transport = transport;
            _report = report;
            _serverCount = servers.Length;
            _route = new Route(servers);
            Life = life;
        }

        /// <summary>Ends with the client, and every request with it.</summary>
        public CancellationToken Life { get; }

        public Task<T> Call<T>(string verb, Message request, Func<T> newReply, Timing timing) where T : Message =>
            Call(verb, request.ToByteArray(), newReply, timing);

        /// <exception cref="CoppiceException">The service's final refusal, or a failure while opening.</exception>
        /// <exception cref="OperationCanceledException">The client has closed.</exception>
        public async Task<T> Call<T>(string verb, byte[] body, Func<T> newReply, Timing timing) where T : Message
        {
            var failures = new Dictionary<Uri, Setback>();
            var trying = Stopwatch.StartNew();
            for (TimeSpan backoff = FirstBackoff; ; backoff = Shorter(backoff * 2, LongestBackoff))
            {
                Life.ThrowIfCancellationRequested();
                Route route = Volatile.Read(ref _route);
                var (reply, setback) = await Try(route, verb, body, newReply, timing.Limit).ConfigureAwait(false);
                if (reply != null)
                {
                    EndOutage(failures.Count);
                    return reply;
                }
                if (setback == null)
                {
                    continue;
                }
                if (failures.Count == 0 && timing.IsLongPoll && setback.Cause != SetbackCause.Silence)
                {
                    trying.Restart(); // Being held as asked was no outage.
                }
                failures[route.Server] = setback;
                if (setback.Cause != SetbackCause.Busy)
                {
                    route.GiveUp(ref _route);
                }
                if (setback.Cause == SetbackCause.Silence)
                {
                    timing = timing.Lengthened();
                }
                Judge(failures.Values, trying.Elapsed, timing.IsOpening);
                double jitter = 0.5 + RandomNumberGenerator.GetInt32(1000) / 1000.0;
                await Task.Delay(backoff * jitter, Life).ConfigureAwait(false);
            }
        }

        private static TimeSpan Shorter(TimeSpan a, TimeSpan b) => a < b ? a : b;

        /// <summary>Sends a request once. It returns neither a reply nor a setback if the route was given up.</summary>
        private async Task<(T?, Setback?)> Try<T>(
            Route route, string verb, byte[] body, Func<T> newReply, TimeSpan limit)
            where T : Message
        {
            using var attempt = CancellationTokenSource.CreateLinkedTokenSource(Life);
            var url = new Uri(route.Server, $"v1/worlds/{_options.World}/{verb}");
            Task<(int Status, byte[] Body)> posting = Post(url, body, attempt.Token);
            await Task.WhenAny(posting, route.GivenUp, Task.Delay(limit, attempt.Token)).ConfigureAwait(false);
            bool hasEnded = posting.IsCompleted;
            attempt.Cancel();
            Life.ThrowIfCancellationRequested();
            if (!hasEnded)
            {
                _ = posting.ContinueWith(late => late.Exception, TaskScheduler.Default); // Nobody needs to know.
                return (null, route.GivenUp.IsCompleted ? null : Setback.Silence(route, limit));
            }

            Error refusal;
            try
            {
                var (status, answer) = await posting.ConfigureAwait(false);
                if (status == 200)
                {
                    return (Message.Parse(newReply(), answer), null);
                }
                refusal = Message.Parse(new Failure(), answer).Error ??
                    throw new InvalidDataException($"the answer, of status {status}, is not Coppice's");
            }
            catch (Exception cause)
            {
                return (null, Setback.Unreachable(route, cause));
            }
            return refusal.Retryable == true ? (null, Setback.Refused(route, refusal)) : throw Final(route, refusal);
        }

        // This is async so that a transport that throws at once gives a failed task too.
        private async Task<(int, byte[])> Post(Uri url, byte[] body, CancellationToken cancellation) =>
            await _transport.PostAsync(url, _options.Secret, body, cancellation).ConfigureAwait(false);

        private static CoppiceException Final(Route route, Error refusal) => refusal.Code == ErrorCode.Forbidden
            ? new CoppiceException(
                refusal.Code, $"{route.Name} forbids this for the user of ClientOptions.Secret: {refusal.Message}")
            : CoppiceException.From(refusal);

        /// <summary>Gives up an opening that no server can answer, or tells the game of an outage.</summary>
        private void Judge(ICollection<Setback> failures, TimeSpan tried, bool isOpening)
        {
            string causes = string.Join(". ", failures.Select(failure => failure.Text));
            string code = failures.Any(failure => failure.IsUntrusted) ? ErrorCode.Untrusted : ErrorCode.Unavailable;
            bool isHopeless = failures.Count(failure => failure.Cause == SetbackCause.Unreachable) == _serverCount;
            if (isOpening && (isHopeless || tried > OpeningPatience))
            {
                throw new CoppiceException(code, causes, failures.First().Inner);
            }
            lock (_gate)
            {
                if (tried < TellAfter || (_sinceTold.IsRunning && _sinceTold.Elapsed < TellEvery))
                {
                    return;
                }
                _sinceTold.Restart();
            }
            _report(new CoppiceException(code, $"{causes}. The client keeps its events, and goes on trying"));
        }

        // Only a request that has met the outage can end it, since one verb may fail while another works.
        private void EndOutage(int failures)
        {
            if (failures > 0)
            {
                lock (_gate)
                {
                    _sinceTold.Reset();
                }
            }
        }
    }
}
