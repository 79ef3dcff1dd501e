using System;
using System.Collections.Generic;
using System.Globalization;
using Coppice.Events;

namespace Coppice.Conformance
{
    /// <summary>The words of a command, taken one by one.</summary>
    internal sealed class Words
    {
        private readonly Queue<string> _words;

        public Words(string line)
        {
            _words = new Queue<string>(line.Split(' '));
        }

        public IEnumerable<string> Rest => _words;

        public string Next() => _words.Dequeue();

        public int Number() => int.Parse(Next(), CultureInfo.InvariantCulture);

        public T Message<T>(T empty) where T : Message
        {
            static int Digit(char hex) => Uri.FromHex(hex);

            string hex = Next();
            var bytes = new byte[hex.Length / 2];
            for (int i = 0; i < bytes.Length; i++)
            {
                bytes[i] = (byte)(Digit(hex[2 * i]) * 16 + Digit(hex[2 * i + 1]));
            }
            empty.MergeFrom(bytes);
            return empty;
        }
    }
}
