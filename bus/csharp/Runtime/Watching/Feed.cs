using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Coppice.Events;

namespace Coppice.Watching
{
    /// <summary>One thing that the watch has for the game thread. Only one of its groups of fields is set.</summary>
    internal sealed class Update
    {
        /// <summary>It happened to the whole world, or to a level after its last state.</summary>
        public Event? Event { get; set; }

        /// <summary>The shard has entered this level, or must load it again.</summary>
        public LoadedState? State { get; set; }

        /// <summary>The shard is out of this level without having left, since Seq.</summary>
        public string? Lost { get; set; }

        /// <summary>The watch has begun at Seq, when the shard was in exactly these levels.</summary>
        public HashSet<string>? Seated { get; set; }

        public ulong Seq { get; set; }

        /// <summary>The watch has ended.</summary>
        public CoppiceException? Failure { get; set; }

        /// <summary>The game has taken all of one page, once it takes this.</summary>
        public TaskCompletionSource<bool>? EndOfPage { get; set; }
    }

    /// <summary>
    /// Carries updates to the game thread. The watch gets one page ahead at most, so a slow game only lags.
    /// </summary>
    internal sealed class Feed
    {
        private readonly ConcurrentQueue<Update> _updates = new();
        private Task _earlierPage = Task.CompletedTask;

        public void Add(Update update) => _updates.Enqueue(update);

        public Update? Take() => _updates.TryDequeue(out Update? update) ? update : null;

        /// <summary>Ends a page, and waits until the game has taken the one before.</summary>
        public async Task EndPage(CancellationToken life)
        {
            var end = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
            Add(new Update { EndOfPage = end });
            var closed = new TaskCompletionSource<bool>();
            using (life.Register(closed.SetCanceled))
            {
                await Task.WhenAny(_earlierPage, closed.Task).Unwrap().ConfigureAwait(false);
            }
            _earlierPage = end.Task;
        }
    }
}
