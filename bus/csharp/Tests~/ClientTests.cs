using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using Coppice.Events;

namespace Coppice.Tests
{
    internal static class ClientTests
    {
        public static Action[] All => new Action[]
        {
            BadOptionsAreNamed, EveryAwaitGoesOnInsideTick, ARefusalFailsOnlyItsOwnCall, ABrokenRequestKeepsItsId,
            AnErrorWithoutAHandlerComesOutOfTick, AFullBufferTakesNothing, ClosingCountsWhatItGivesUp,
        };

        private static Event Clock(double time) => new() { ClockAdvanced = new ClockAdvanced { PlayTime = time } };

        private static IEnumerable<double?> Times(FakeService.Exchange exchange) =>
            exchange.Batch.Events.Select(each => each.ClockAdvanced!.PlayTime);

        private static void BadOptionsAreNamed()
        {
            static string Refusal(Action<ClientOptions> spoil, string text)
            {
                var options = new ClientOptions { World = "w", Shard = "a" };
                spoil(options);
                return Expect.Throws<CoppiceException>(() => Client.Open(options), text).Message;
            }

            Refusal(options => options.World = "My World", "World:");
            Refusal(options => options.Shard = "", "Shard: is missing");
            Refusal(options => options.Servers = "nats://127.0.0.1:4222", "is no http:// or https:// address");
            Refusal(options => options.Servers = "http://127.0.0.1:8422,", "\"\" is no http");
            Refusal(options => options.Secret = "from a file\n", "trim the secret");
            Refusal(options => options.TrustedCertificates = "keys/coppice.crt", "not its path");
            string login =
                Refusal(options => options.Servers = "https://eu:hush@127.0.0.1", "give the secret as Secret");
            Expect.True(!login.Contains("hush", StringComparison.Ordinal), "no error repeats a secret");
        }

        private static void EveryAwaitGoesOnInsideTick()
        {
            var service = new FakeService();
            using Client client = service.Open();
            Pending<Receipt> pending = client.Submit(Clock(1));
            var threads = new List<int>();
            async void Await()
            {
                await pending;
                threads.Add(Environment.CurrentManagedThreadId);
            }

            // This context would take the continuation of a Task to the thread pool.
            SynchronizationContext.SetSynchronizationContext(new SynchronizationContext());
            Await();
            Await();
            SynchronizationContext.SetSynchronizationContext(null);
            service.Next().Store();
            Expect.Soon(() => client.BufferedBytes == 0);
            Expect.True(threads.Count == 0 && !pending.IsDone, "nothing is told outside Tick");
            pending.Wait(Expect.Patience);
            Expect.Same(threads, Enumerable.Repeat(Environment.CurrentManagedThreadId, 2));
        }

        private static void ARefusalFailsOnlyItsOwnCall()
        {
            var service = new FakeService();
            using Client client = service.Open();
            client.Opened.Wait(Expect.Patience);
            client.Send(Clock(0));
            FakeService.Exchange inFlight = service.Next();
            Pending<Receipt> before = client.Submit(Clock(1));
            Pending<Receipt> faulty = client.Submit(new[] { Clock(2), Clock(3) });
            Pending<Receipt> after = client.Submit(Clock(4));
            inFlight.Store();

            service.Next().Refuse(index: 2);
            foreach (double time in new[] { 1, 4 })
            {
                FakeService.Exchange again = service.Next();
                Expect.Equal(Times(again).Single(), time);
                again.Store();
            }
            after.Wait(Expect.Patience);
            Expect.Equal((before.Result.Seq, faulty.Error?.Index), (1UL, 1));
        }

        private static void ABrokenRequestKeepsItsId()
        {
            var service = new FakeService();
            using Client client = service.Open();
            client.Send(Clock(1));
            FakeService.Exchange first = service.Next();
            first.Answer.SetException(new IOException("reset"));
            FakeService.Exchange second = service.Next();
            second.Answer.SetResult((502, new byte[] { (byte)'<' }));
            Expect.Same(new[] { second.Batch.Id, service.Next().Batch.Id }, new[] { first.Batch.Id, first.Batch.Id });
        }

        private static void AnErrorWithoutAHandlerComesOutOfTick()
        {
            var service = new FakeService();
            using Client client = service.Open();
            client.Send(Clock(1));
            Pending flushed = client.Flush();
            service.Next().Refuse(index: 0);
            Expect.Throws<CoppiceException>(() => flushed.Wait(Expect.Patience), "sending 1 events: no good");
            flushed.Wait(Expect.Patience);
        }

        private static void AFullBufferTakesNothing()
        {
            var service = new FakeService();
            using Client client = service.Open(bufferBytes: 1);
            client.Send(Clock(1));
            Expect.True(!client.TrySend(Clock(2)), "there is no room");
            var refusal = Expect.Throws<CoppiceException>(() => client.Send(Clock(3)), "BufferBytes");
            Expect.Equal(refusal.Code, ErrorCode.BufferFull);
            service.Next().Store();
            Expect.Soon(() => client.TrySend(Clock(4)), client);
            Expect.Equal(Times(service.Next()).Single(), 4);
        }

        private static void ClosingCountsWhatItGivesUp()
        {
            var service = new FakeService();
            using Client client = service.Open();
            Pending<Receipt> pending = client.Submit(new[] { Clock(1), Clock(2) });
            service.Next();
            Expect.Throws<CoppiceException>(
                () => client.Close(TimeSpan.Zero).Wait(Expect.Patience), "2 events have no receipt");
            Expect.Equal(pending.Error?.Code, ErrorCode.Closed);
            Expect.Throws<CoppiceException>(() => client.Send(Clock(3)), "closed");
        }
    }
}
