using System;
using System.IO;

namespace Coppice.Storage
{
    /// <summary>One of an outbox's two files. One thread may sync it while another appends.</summary>
    internal sealed class OutboxFile : IDisposable
    {
        private readonly string _path;
        private readonly FileStream _writing;

        // A FileStream is for one thread at a time, but syncing any handle of a file syncs all of it.
        private readonly FileStream _syncing;

        public OutboxFile(string path)
        {
            _path = path;
            _writing = Open(path);
            _syncing = Open(path);
            Size = _writing.Length;
        }

        /// <summary>Where the last whole append ends.</summary>
        public long Size { get; private set; }

        public OutboxContents Read()
        {
            using var bytes = new MemoryStream();
            _writing.CopyTo(bytes);
            return OutboxContents.Read(_path, bytes.ToArray());
        }

        /// <summary>
        /// After a failure the file is as it was, since the next append goes over what this one left.
        /// </summary>
        public void Append(byte[] bytes)
        {
            if (_writing.Position != Size)
            {
                _writing.Position = Size;
            }
            _writing.Write(bytes, 0, bytes.Length);
            _writing.Flush();
            Size += bytes.Length;
        }

        public void Sync() => _syncing.Flush(flushToDisk: true);

        public void Empty()
        {
            if (Size > 0)
            {
                _writing.SetLength(0);
                Size = 0;
                Sync(); // Old frames must not turn up among new ones after a power cut.
            }
        }

        public void Dispose()
        {
            _writing.Dispose();
            _syncing.Dispose();
        }

        private static FileStream Open(string path) =>
            new(path, FileMode.OpenOrCreate, FileAccess.ReadWrite, FileShare.ReadWrite, bufferSize: 1);
    }
}
