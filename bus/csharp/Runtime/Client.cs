using System;
using System.Threading;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Levels;
using Coppice.Net;
using Coppice.Sending;
using Coppice.Watching;

namespace Coppice
{
    /// <summary>One shard's connection to one world.</summary>
    /// <remarks>
    /// A client, with its levels and trackers, belongs to the game thread, and never makes that wait for the service.
    /// Requests and parsing run on the thread pool. Every callback runs inside <see cref="Tick"/>.
    /// </remarks>
    public sealed partial class Client : IDisposable
    {
        private readonly ClientOptions _options;
        private readonly CancellationTokenSource _life = new();
        private readonly Service _service;
        private readonly Sender _sender;
        private readonly LevelSet _levels;
        private readonly Task _running;
        private Pending? _closing;
        private CoppiceException? _lastRaised;

        private Client(ClientOptions options)
        {
            _options = options;
            Uri[] servers = options.ParseServers();
            HttpTransport? http = options.Transport == null ? new HttpTransport(options.TrustedCertificates) : null;
            _levels = new LevelSet(this);
            Inbox = new Inbox(_levels.Work(), Raise, () => Queue.Wake());
            Opened = new Pending(Inbox, Unheeded.IsReported);
            _service = new Service(options, servers, options.Transport ?? http!, Inbox.Report, _life.Token);
            _sender = new Sender(options, _service, Inbox);
            _running = Task.Run(() => Run(http));
        }

        /// <summary>
        /// Tells of what no call waits for: a refusal of events given to <see cref="Send(Event)"/>, an outage that the
        /// client is riding out, or the failure of a call whose outcome the game never looked at. While it has no
        /// handler, <see cref="Tick"/> throws the error.
        /// </summary>
        public event Action<CoppiceException>? Error;

        /// <summary>
        /// Gives each event of the world, and of each level after its state, once and in order. The shard's own come
        /// back too. It begins with the first <see cref="Start"/> or <see cref="Enter"/>.
        /// </summary>
        public event Action<Event>? EventHeard;

        /// <summary>
        /// Is done once the service has answered, and what was left in the outbox is sent. Calls made before then wait
        /// in memory. If it fails, as for a wrong address, secret or certificate, they fail too, and the client is
        /// closed.
        /// </summary>
        public Pending Opened { get; }

        /// <summary>How much of <see cref="ClientOptions.BufferBytes"/> is taken.</summary>
        public int BufferedBytes => _sender.Queue.Bytes;

        internal Inbox Inbox { get; }
        internal string Shard => _options.Shard;
        internal EngineSpace Space => _options.Space;
        internal SendQueue Queue => _sender.Queue;

        /// <summary>Begins to connect, and returns at once. The world need not exist yet.</summary>
        /// <exception cref="CoppiceException">An option is malformed.</exception>
        public static Client Open(ClientOptions options) => new(options.Checked());

        /// <summary>
        /// Gives the game what has come: outcomes, states and events. Call it once a frame. It does at least one small
        /// step, and leaves for the next call what the budget has no time for. An exception that a callback throws
        /// comes out of it, and the next call goes on from there.
        /// </summary>
        public void Tick(TimeSpan budget) => Inbox.Tick(budget);

        /// <summary>Begins a new run of the shard, and belongs before its first entry.</summary>
        /// <remarks>
        /// An earlier run under the same name is put out of its levels, and its writes get StaleSession from now on.
        /// With a lease, the client renews that until it is closed, even if the game hangs.
        /// </remarks>
        public Pending Start(ShardStarted? run = null) =>
            SendOwn(new Event { ShardStarted = run ?? new ShardStarted() });

        /// <summary>
        /// Enters a level, and returns it. Add its handlers and track its components before the next
        /// <see cref="Tick"/>. Any earlier <see cref="Level"/> of that name ends.
        /// </summary>
        /// <param name="level">The level's name.</param>
        /// <param name="entry">For a takeover, or an entry that isn't by travel.</param>
        public Level Enter(string level, LevelEntered? entry = null) =>
            _levels.Enter(level, entry ?? new LevelEntered());

        /// <summary>
        /// Reads a state, such as that of some players or actors, with all its pages joined. It enters no level, and
        /// holds every event that was given to the client before the call.
        /// </summary>
        public Pending<State> ReadState(StateRequest request)
        {
            var outcome = new Pending<State>(Inbox, Unheeded.IsKept);
            StateRequest copy = Message.Parse(new StateRequest(), request.ToByteArray());
            Inbox.When(AfterFlush(() => StatePages.Read(_service, copy)), outcome.Conclude);
            return outcome;
        }

        /// <summary>Refuses further calls, flushes, and disconnects. It leaves no level, so do that first.</summary>
        /// <param name="patience">
        /// How long to go on flushing. After that the call fails, and so do the events without a receipt, of which
        /// those in flight may have been stored. An outbox keeps them all for the next client.
        /// </param>
        public Pending Close(TimeSpan patience)
        {
            if (_closing == null)
            {
                Task impatience = Task.Delay(patience, _life.Token);
                _closing = new Pending(Inbox, Unheeded.IsReported);
                Queue.Refuse(CoppiceException.Closed());
                Inbox.When(Task.Run(() => Finish(impatience)), _closing.Conclude);
            }
            return _closing;
        }

        /// <summary>
        /// Disconnects without flushing. With an outbox, it waits until another client can open that.
        /// </summary>
        public void Dispose()
        {
            Queue.Refuse(CoppiceException.Closed());
            _levels.Close(cause: null);
            // Cancelling runs the requests' own callbacks, which is no work for the game thread.
            Task.Run(_life.Cancel);
            if (_options.Outbox != null)
            {
                _running.GetAwaiter().GetResult();
            }
        }

        internal Task<LoadedState> Load(StateRequest request) => AfterFlush(() => LoadedState.Read(_service, request));

        internal void Announce(Event heard) => Inbox.Call(EventHeard, heard);

        // One failure, such as that of opening, may end many calls. The game is told of it once.
        private void Raise(CoppiceException error)
        {
            if (error != _lastRaised)
            {
                _lastRaised = error;
                Inbox.Call(Error ?? (unhandled => throw unhandled), error);
            }
        }

        private Task<T> AfterFlush<T>(Func<Task<T>> work)
        {
            Task flushed = Queue.Flushed();
            return Task.Run(async () =>
            {
                await flushed.ConfigureAwait(false);
                return await work().ConfigureAwait(false);
            });
        }

        /// <summary>The whole life of the client's background work. It never throws.</summary>
        private async Task Run(HttpTransport? http)
        {
            var lease = new Lease(_options.Shard, _service, Inbox);
            var watch = new Watch(_options.Shard, _service, _sender, _levels.Feed);
            _sender.RunBegan += lease.Keep;
            _sender.Joined += watch.Begin;
            CoppiceException end = CoppiceException.Closed();
            try
            {
                await _sender.Open().ConfigureAwait(false);
                Inbox.Post(() => Opened.Conclude(null));
                await _sender.SendUntilCancelled().ConfigureAwait(false);
            }
            catch (Exception failure)
            {
                end = CoppiceException.From(failure);
            }
            Queue.Refuse(end);
            _life.Cancel();
            Inbox.Post(() => Stopped(end));
            _sender.Abandon(end);
            http?.Dispose();
        }

        private void Stopped(CoppiceException cause)
        {
            bool wasAsked = cause.Code == ErrorCode.Closed;
            Opened.Conclude(cause, quietly: wasAsked);
            _levels.Close(wasAsked ? null : cause);
        }

        private async Task Finish(Task impatience)
        {
            await Task.WhenAny(Queue.Flushed(), impatience).ConfigureAwait(false);
            _life.Cancel();
            await _running.ConfigureAwait(false);
            if (_sender.Abandoned > 0)
            {
                string fate = Queue.IsJournaled ? "and stay in the outbox" : "and may be lost";
                throw new CoppiceException(ErrorCode.Closed, $"{_sender.Abandoned} events have no receipt, {fate}");
            }
        }
    }
}
