using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;

namespace Coppice.Storage
{
    /// <summary>Keeps a queue of calls in a folder, so that it outlasts its process.</summary>
    /// <remarks>
    /// A file is a log of three steps: a call is added; a request for the oldest calls begins; those are finished. Only
    /// a beginning is synced. The other two outlast a crash of the process as they are. If the machine loses them, an
    /// added call was never sent, and a finished one is sent again under its old id.
    ///
    /// Once most of the file is finished, what is left is copied to a second one, which a seal then makes the one that
    /// counts. The first is emptied only after the second has been synced. Two files take turns, since .NET can't sync
    /// a folder after a rename, and the game thread would have to wait for one.
    ///
    /// The game thread adds, while the sender does all the rest. The lock is never held during a sync.
    /// </remarks>
    internal sealed class Outbox : IDisposable
    {
        /// <summary>How much larger than twice its calls the file may grow.</summary>
        private const int SlackBytes = 1 << 20;

        private readonly object _gate = new();
        private readonly string _folder;

        // In the order of their opening.
        private readonly Stack<IDisposable> _opened;
        private OutboxFile _present;
        private OutboxFile _spare;

        // Why the files may change no more.
        private Exception? _halt;

        private Outbox(string folder, string owner, Stack<IDisposable> opened)
        {
            _folder = folder;
            _opened = opened;
            Directory.CreateDirectory(folder);
            opened.Push(Lock(Path.Combine(folder, "lock")));
            Claim(Path.Combine(folder, "events"));
            _present = new OutboxFile(Path.Combine(folder, "events.1"));
            opened.Push(_present);
            _spare = new OutboxFile(Path.Combine(folder, "events.2"));
            opened.Push(_spare);

            Held = _present.Read();
            OutboxContents other = _spare.Read();
            if (other.Generation > Held.Generation)
            {
                (_present, _spare) = (_spare, _present);
                Held = other;
            }
            if (Held.Generation == 0)
            {
                Held = new OutboxContents();
            }
            if (Held.Calls.Count > 0 && Held.Owner != owner)
            {
                throw new InvalidDataException(
                    $"it holds events of {Held.Owner}; open it as that one, or name another");
            }
            Held.Owner = owner;
            _present.Sync();
            SwitchFiles();
            SyncPresent();
        }

        /// <summary>May be read only before the first <see cref="Add"/>.</summary>
        public OutboxContents Held { get; }

        /// <summary>Makes the folder if need be. What was left in it must be the same owner's.</summary>
        public static Outbox Open(string folder, string owner)
        {
            var opened = new Stack<IDisposable>();
            try
            {
                return new Outbox(folder, owner, opened);
            }
            catch (Exception cause) when (IsOfFiles(cause))
            {
                Close(opened);
                throw new CoppiceException(
                    ErrorCode.OutboxFailed, $"can't open the outbox {folder}: {cause.Message}", cause);
            }
        }

        /// <summary>Takes a call over, and puts it at the end. After a failure, the outbox is as it was.</summary>
        public void Add(byte[] call)
        {
            try
            {
                Write(new Frame(FrameKind.Call, call));
            }
            catch (Exception cause) when (IsOfFiles(cause))
            {
                throw new CoppiceException(
                    ErrorCode.OutboxFailed, $"can't write to the outbox {_folder}: {cause.Message}", cause);
            }
        }

        /// <summary>
        /// Returns once the disk knows that the oldest calls are being sent. After a failure, send nothing.
        /// </summary>
        public void Begin(int calls, byte[] head)
        {
            HaltUnless(() =>
            {
                Write(new Frame(FrameKind.Begin, head, calls));
                SyncPresent();
            });
            ThrowIfHalted();
        }

        /// <summary>Drops the oldest calls, and replaces the note. A failure halts the outbox.</summary>
        public void Finish(int calls, byte[] note) => HaltUnless(() =>
        {
            Write(new Frame(FrameKind.Finish, note, calls));
            if (IsMostlyFinished())
            {
                _present.Sync();
                SwitchFiles();
            }
        });

        public void ThrowIfHalted()
        {
            lock (_gate)
            {
                if (_halt != null)
                {
                    throw new CoppiceException(
                        ErrorCode.OutboxFailed,
                        $"the outbox {_folder} has halted, and keeps its events for the next client: {_halt.Message}",
                        _halt);
                }
            }
        }

        /// <summary>Lets another client have the folder.</summary>
        public void Dispose()
        {
            HaltUnless(_present.Sync);
            lock (_gate)
            {
                _halt ??= new IOException("it is closed");
                Close(_opened);
            }
        }

        private static bool IsOfFiles(Exception cause) => cause is IOException or UnauthorizedAccessException or
            InvalidDataException or ArgumentException or NotSupportedException;

        private static void Close(Stack<IDisposable> opened)
        {
            while (opened.Count > 0)
            {
                try
                {
                    opened.Pop().Dispose();
                }
                catch (IOException)
                {
                    // Mono tries a failed write again here. The call that made it has had the error.
                }
            }
        }

        /// <summary>
        /// The other languages' clients keep their events in this file. It must be none of theirs, and then makes them
        /// refuse the folder.
        /// </summary>
        private static void Claim(string path)
        {
            using var marker = new OutboxFile(path);
            marker.Read();
            if (marker.Size < OutboxContents.Magic.Length)
            {
                marker.Empty();
                marker.Append(OutboxContents.Magic);
                marker.Sync();
            }
        }

        private static FileStream Lock(string path)
        {
            FileStream? file = null;
            try
            {
                file = new FileStream(path, FileMode.OpenOrCreate, FileAccess.Write, FileShare.None);
                file.Lock(0, 1); // Mono's FileShare holds only within a process.
                return file;
            }
            catch (PlatformNotSupportedException) when (file != null)
            {
                return file; // .NET on macOS, where FileShare is enough.
            }
            catch (IOException cause)
            {
                file?.Dispose();
                throw new IOException("another client has it; give each client a folder of its own", cause);
            }
        }

        private void HaltUnless(Action succeeds)
        {
            try
            {
                if (_halt == null)
                {
                    succeeds();
                }
            }
            catch (Exception cause) when (IsOfFiles(cause))
            {
                lock (_gate)
                {
                    _halt = cause;
                }
            }
        }

        private void Write(Frame frame)
        {
            lock (_gate)
            {
                ThrowIfHalted();
                _present.Append(frame.Encode());
                Held.Take(frame);
            }
        }

        private bool IsMostlyFinished()
        {
            lock (_gate)
            {
                return _present.Size > 2 * Held.CallBytes + SlackBytes;
            }
        }

        private void SyncPresent()
        {
            _present.Sync();
            _spare.Empty();
        }

        /// <summary>
        /// Copies what is held to the spare file, and goes on in that. The present one must be synced.
        /// </summary>
        private void SwitchFiles()
        {
            byte[][] calls;
            lock (_gate)
            {
                calls = Held.Calls.ToArray();
            }
            _spare.Empty();
            _spare.Append(OutboxContents.Magic);
            _spare.Append(new Frame(FrameKind.Owner, Encoding.UTF8.GetBytes(Held.Owner)).Encode());
            _spare.Append(new Frame(FrameKind.Finish, Held.Note).Encode());
            Copy(calls);
            if (Held.Sent > 0)
            {
                _spare.Sync(); // All before a Begin must be on the disk, or a power cut would look like damage.
                _spare.Append(new Frame(FrameKind.Begin, Held.Head, Held.Sent).Encode());
            }
            lock (_gate)
            {
                Copy(Held.Calls.Skip(calls.Length));
                var seal = new Frame(FrameKind.Seal, Array.Empty<byte>(), Held.Generation + 1);
                _spare.Append(seal.Encode());
                Held.Take(seal);
                (_present, _spare) = (_spare, _present);
            }
        }

        private void Copy(IEnumerable<byte[]> calls)
        {
            foreach (byte[] call in calls)
            {
                _spare.Append(new Frame(FrameKind.Call, call).Encode());
            }
        }
    }
}
