using System;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Coppice.Storage
{
    /// <summary>What the frames of an outbox's file add up to.</summary>
    internal sealed class OutboxContents
    {
        public static readonly byte[] Magic = Encoding.ASCII.GetBytes("coppice outbox pair 1\n");

        /// <summary>The calls that have no answer yet, oldest first.</summary>
        public Queue<byte[]> Calls { get; } = new();

        /// <summary>What those take in a file.</summary>
        public long CallBytes { get; private set; }

        /// <summary>How many of them may have been sent, in the request with that head.</summary>
        public int Sent { get; private set; }

        public byte[] Head { get; private set; } = Array.Empty<byte>();
        public byte[] Note { get; private set; } = Array.Empty<byte>();
        public string Owner { get; set; } = "";

        /// <summary>Is 0 for a file that was never sealed, and so counts for nothing.</summary>
        public int Generation { get; private set; }

        /// <summary>Returns what a file holds, less a torn end.</summary>
        public static OutboxContents Read(string path, ArraySegment<byte> file)
        {
            var contents = new OutboxContents();
            // A power cut can leave zeros where a new file was never synced.
            if (Magic.AsSpan().StartsWith(file) || (file[0] == 0 && !Frame.HoldsBegin(file)))
            {
                return contents;
            }
            if (!file.AsSpan().StartsWith(Magic))
            {
                throw new InvalidDataException($"{path} is no outbox of this client; name another folder, or upgrade");
            }
            for (ArraySegment<byte> rest = file[Magic.Length..]; ;)
            {
                Frame? frame = Frame.First(rest);
                if (frame == null && !Frame.HoldsBegin(rest))
                {
                    return contents;
                }
                if (frame is not { } sound || !contents.Fits(sound))
                {
                    throw new InvalidDataException(
                        $"{path} is damaged at byte {file.Count - rest.Count}, and to send the rest might double " +
                        "events; move the folder away to go on without them");
                }
                contents.Take(sound);
                rest = rest[sound.Size..];
            }
        }

        public void Take(Frame frame)
        {
            switch (frame.Kind)
            {
                case FrameKind.Owner:
                    Owner = Encoding.UTF8.GetString(frame.Data);
                    break;
                case FrameKind.Call:
                    Calls.Enqueue(frame.Data);
                    CallBytes += frame.Size;
                    break;
                case FrameKind.Begin:
                    Sent = frame.Count;
                    Head = frame.Data;
                    break;
                case FrameKind.Finish:
                    for (int i = 0; i < frame.Count; i++)
                    {
                        CallBytes -= Frame.HeadBytes + Calls.Dequeue().Length;
                    }
                    Sent = 0;
                    Note = frame.Data;
                    break;
                default:
                    Generation = frame.Count;
                    break;
            }
        }

        private bool Fits(Frame frame) => frame.Kind switch
        {
            FrameKind.Owner or FrameKind.Call or FrameKind.Seal => true,
            FrameKind.Begin or FrameKind.Finish => frame.Count >= 0 && frame.Count <= Calls.Count,
            _ => false,
        };
    }
}
