using System;
using System.Collections.Concurrent;
using System.Threading;
using System.Threading.Tasks;
using Coppice.Events;

namespace Coppice.Tests
{
    /// <summary>A transport whose batches wait for the test to answer them.</summary>
    internal sealed class FakeService : ITransport
    {
        private readonly ConcurrentQueue<Exchange> _batches = new();

        public Client Open(int bufferBytes = 1 << 20) =>
            Client.Open(new ClientOptions { World = "w", Shard = "a", Transport = this, BufferBytes = bufferBytes });

        public Task<(int Status, byte[] Body)> PostAsync(
            Uri url, string? secret, byte[] body, CancellationToken cancellation)
        {
            if (url.AbsolutePath == "/v1/worlds/w/read")
            {
                return Task.FromResult((200, new History { Epoch = 1 }.ToByteArray()));
            }
            var exchange = new Exchange(Message.Parse(new Batch(), body));
            _batches.Enqueue(exchange);
            return exchange.Answer.Task;
        }

        /// <summary>Waits for the next batch, without ticking.</summary>
        public Exchange Next()
        {
            Exchange? next = null;
            Expect.Soon(() => _batches.TryDequeue(out next));
            return next!;
        }

        public sealed class Exchange
        {
            public Exchange(Batch batch)
            {
                Batch = batch;
            }

            public Batch Batch { get; }
            public TaskCompletionSource<(int, byte[])> Answer { get; } = new();

            public void Store() => Answer.SetResult((200, new Receipt { Seq = 1, Epoch = 1 }.ToByteArray()));

            public void Refuse(uint index)
            {
                var error = new Error { Code = ErrorCode.Invalid, Message = "no good", Index = index };
                Answer.SetResult((400, new Failure { Error = error }.ToByteArray()));
            }
        }
    }
}
