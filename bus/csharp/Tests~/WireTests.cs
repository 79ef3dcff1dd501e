using System;
using System.IO;
using System.Linq;
using Coppice.Events;
using Coppice.Wire;

namespace Coppice.Tests
{
    internal static class WireTests
    {
        public static Action[] All => new Action[]
        {
            AnEventSurvivesItsEncoding, LengthsOfEverySizeSurvive, UnknownFieldsAndEventsAreSkipped, NestingIsBounded,
            DamagedBytesAreRefusedAsSuch,
        };

        private static Event Sample() => new()
        {
            Level = "Wälder 🌲",
            PlayTime = 0,
            Seq = ulong.MaxValue,
            Time = new DateTime(1969, 12, 31, 23, 59, 59, 250, DateTimeKind.Utc),
            InstanceChanged = new InstanceChanged
            {
                At = new Vec3(1, -2.5, 1e13),
                Id = -1,
                Rotation = Quat.Identity,
                Custom = new[] { 0.5f },
                AsDesigned = { InstancePart.Scale, InstancePart.To },
                Values = { ["wood"] = 0, ["name"] = "", ["lit"] = false, ["gone"] = Value.Null },
            },
        };

        private static void AnEventSurvivesItsEncoding()
        {
            Event want = Sample();
            Event got = Message.Parse(new Event(), want.ToByteArray());
            Expect.Equal(
                (got.Level, got.PlayTime, got.Seq, got.Time), (want.Level, want.PlayTime, want.Seq, want.Time));
            InstanceChanged change = got.InstanceChanged!;
            Expect.Equal((change.At, change.Id), (want.InstanceChanged!.At, -1));
            Expect.Equal(change.Parts, want.InstanceChanged.Parts);
            Expect.Same(change.AsDesigned, want.InstanceChanged.AsDesigned);
        }

        private static void LengthsOfEverySizeSurvive()
        {
            var random = new Random(1);
            foreach (int size in new[] { 120, 16_370, 2_097_140 }.SelectMany(near => Enumerable.Range(near, 16)))
            {
                var data = new byte[size];
                random.NextBytes(data);
                var sent =
                    new Batch { Events = { new Event { GameRecordSet = new GameRecord { Data = data } } }, Epoch = 7 };
                Batch got = Message.Parse(new Batch(), sent.ToByteArray());
                Expect.Equal(got.Epoch, 7UL);
                Expect.True(data.AsSpan().SequenceEqual(got.Events[0].GameRecordSet!.Data), $"{size} bytes survive");
            }
        }

        private static void UnknownFieldsAndEventsAreSkipped()
        {
            var later = new Writer();
            later.Message(900, Sample());
            later.Double(901, 1);
            later.Float(902, 1);
            later.Int32(903, -1);
            later.String(1, "Forest");
            Event got = Message.Parse(new Event(), later.Written);
            Expect.Equal((got.Kind, got.Level), (EventKind.None, "Forest"));
        }

        private static void NestingIsBounded()
        {
            var loop = new TagQuery();
            loop.Any.Add(loop);
            Expect.Throws<CoppiceException>(() => loop.ToByteArray(), "hold itself");

            byte[] nested = Array.Empty<byte>();
            for (int depth = 0; depth <= Reader.MaxDepth; depth++)
            {
                var outer = new Writer();
                outer.Bytes(4, nested);
                nested = outer.Written.ToArray();
            }
            Expect.Throws<InvalidDataException>(() => new TagQuery().MergeFrom(nested), "nest too deeply");
        }

        private static void DamagedBytesAreRefusedAsSuch()
        {
            var random = new Random(2);
            int refused = 0;
            for (int round = 0; round < 500; round++)
            {
                byte[] bytes = Sample().ToByteArray();
                bytes[random.Next(bytes.Length)] = (byte)random.Next(256);
                try
                {
                    new Event().MergeFrom(new ArraySegment<byte>(bytes, 0, bytes.Length - random.Next(2)));
                }
                catch (InvalidDataException)
                {
                    refused++;
                }
            }
            Expect.True(refused > 100, "much of the damage is noticed, and none throws anything else");
        }
    }
}
