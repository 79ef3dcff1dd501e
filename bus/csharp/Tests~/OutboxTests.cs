using System;
using System.IO;
using System.Linq;
using System.Text;
using Coppice.Storage;

namespace Coppice.Tests
{
    internal static class OutboxTests
    {
        public static Action[] All => new Action[]
        {
            ATornEndIsDropped, DamageBeforeASentBatchIsRefused, TheFilesStaySmall, AnUnsealedCopyCountsForNothing,
            AnOutboxHasOneOwner,
            AnOutboxIsOfOneLanguage,
        };

        private static byte[] Bytes(string text) => Encoding.UTF8.GetBytes(text);

        private static string[] Pair(string folder) =>
            new[] { Path.Combine(folder, "events.1"), Path.Combine(folder, "events.2") };

        private static string Describe(string folder)
        {
            using var outbox = Outbox.Open(folder, "a");
            OutboxContents held = outbox.Held;
            return $"{string.Join(",", held.Calls.Select(Encoding.UTF8.GetString))} sent {held.Sent}";
        }

        /// <summary>Gives a folder in which "one" was sent and "two" was not, and the file that holds them.</summary>
        private static void WithTwoCalls(Action<string, string> test)
        {
            string folder = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName());
            try
            {
                using (var outbox = Outbox.Open(folder, "a"))
                {
                    outbox.Add(Bytes("one"));
                    outbox.Begin(1, Bytes("head"));
                    outbox.Add(Bytes("two"));
                }
                test(folder, Pair(folder).Single(path => new FileInfo(path).Length > 0));
            }
            finally
            {
                Directory.Delete(folder, recursive: true);
            }
        }

        private static void ATornEndIsDropped()
        {
            foreach (int cut in new[] { 0, 1, 4, Frame.HeadBytes + 2 })
            {
                WithTwoCalls((folder, file) =>
                {
                    File.WriteAllBytes(file, File.ReadAllBytes(file).SkipLast(cut).ToArray());
                    Expect.Equal(Describe(folder), cut == 0 ? "one,two sent 1" : "one sent 1");
                    Expect.Equal(Describe(folder), cut == 0 ? "one,two sent 1" : "one sent 1");
                });
            }
        }

        private static void DamageBeforeASentBatchIsRefused() => WithTwoCalls((folder, file) =>
        {
            byte[] bytes = File.ReadAllBytes(file);
            bytes[bytes.AsSpan().IndexOf(Bytes("one"))]++;
            File.WriteAllBytes(file, bytes);
            Expect.Throws<CoppiceException>(() => Describe(folder), "is damaged");
            Expect.Same(File.ReadAllBytes(file), bytes);
        });

        private static void TheFilesStaySmall() => WithTwoCalls((folder, _) =>
        {
            using (var outbox = Outbox.Open(folder, "a"))
            {
                for (int round = 0; round < 12; round++)
                {
                    outbox.Add(new byte[400_000]);
                    outbox.Begin(3, Bytes("head"));
                    outbox.Add(Bytes("kept"));
                    outbox.Add(Bytes($"{round}"));
                    outbox.Finish(3, Bytes("note"));
                }
            }
            Expect.True(Directory.GetFiles(folder).Sum(path => new FileInfo(path).Length) < 2 << 20, "they are small");
            Expect.Equal(Describe(folder), "kept,11 sent 0");
        });

        private static void AnUnsealedCopyCountsForNothing() => WithTwoCalls((folder, file) =>
        {
            string other = Pair(folder).Single(path => path != file);
            File.WriteAllBytes(
                other, OutboxContents.Magic.Concat(new Frame(FrameKind.Call, Bytes("one")).Encode()).ToArray());
            Expect.Equal(Describe(folder), "one,two sent 1");
        });

        private static void AnOutboxIsOfOneLanguage() => WithTwoCalls((folder, _) =>
        {
            string shared = Path.Combine(folder, "events");
            Expect.True(File.ReadAllBytes(shared).SequenceEqual(OutboxContents.Magic), "the others find it taken");
            File.WriteAllText(shared, "coppice outbox for C++ 1\n");
            Expect.Throws<CoppiceException>(() => Outbox.Open(folder, "a"), "is no outbox of this client");
        });

        private static void AnOutboxHasOneOwner() => WithTwoCalls((folder, _) =>
        {
            Expect.Throws<CoppiceException>(() => Outbox.Open(folder, "b"), "holds events of a");
            using var first = Outbox.Open(folder, "a");
            Expect.Throws<CoppiceException>(() => Outbox.Open(folder, "a"), "another client has it");
        });
    }
}
