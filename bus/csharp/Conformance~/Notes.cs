using System;
using System.Globalization;
using System.IO;
using System.Runtime.ExceptionServices;
using Coppice.Events;

namespace Coppice.Conformance
{
    /// <summary>Writes the answer to a command, and holds the client to calling back only inside Tick.</summary>
    internal sealed class Notes
    {
        private readonly TextWriter _output;
        private readonly int _gameThread = Environment.CurrentManagedThreadId;
        private ExceptionDispatchInfo? _fault;
        private bool _isTicking;
        private int _touches;

        public Notes(TextWriter output)
        {
            _output = output;
        }

        public static string Hex(Message? message)
        {
            string digits = BitConverter.ToString(message?.ToByteArray() ?? Array.Empty<byte>());
            return digits.Length == 0 ? "-" : digits.Replace("-", "", StringComparison.Ordinal).ToLowerInvariant();
        }

        public void Write(string note) => _output.WriteLine(note);

        /// <summary>Writes a note that comes of a callback.</summary>
        public void Heard(string note)
        {
            CheckCallback(mayBeOutsideTick: false);
            Write(note);
        }

        public static string Failure(string call, CoppiceException error)
        {
            string index = error.Index?.ToString(CultureInfo.InvariantCulture) ?? "-";
            return $"failed {call} {error.Code} {index} {error.Issue?.Code ?? "-"} {error.Message.Replace('\n', ' ')}";
        }

        /// <summary>Notes a call's outcome once it has one.</summary>
        public async void Await(string call, Pending pending, Func<Message?>? result = null)
        {
            try
            {
                await pending;
                Heard($"done {call} {Hex(result?.Invoke())}");
            }
            catch (CoppiceException error)
            {
                Heard(Failure(call, error));
            }
        }

        public void Touch()
        {
            CheckCallback(mayBeOutsideTick: true);
            _touches++;
        }

        public void Tick(Client client, TimeSpan budget)
        {
            _isTicking = true;
            client.Tick(budget);
            _isTicking = false;
        }

        public void CheckCallback(bool mayBeOutsideTick)
        {
            if (Environment.CurrentManagedThreadId != _gameThread || !(_isTicking || mayBeOutsideTick))
            {
                string where = Environment.StackTrace;
                _fault ??=
                    ExceptionDispatchInfo.Capture(new InvalidOperationException($"called outside Tick: {where}"));
            }
        }

        public void EndAnswer()
        {
            _fault?.Throw();
            if (_touches > 0)
            {
                Write($"touched {_touches}");
            }
            _touches = 0;
            Write("ok");
            _output.Flush();
        }
    }
}
