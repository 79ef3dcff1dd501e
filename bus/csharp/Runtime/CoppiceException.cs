using System;
using Coppice.Events;

namespace Coppice
{
    /// <summary>
    /// A refusal by the service, or a failure of the client. The message gives the cause and the remedy.
    /// </summary>
    public sealed class CoppiceException : Exception
    {
        /// <param name="code">One of <see cref="ErrorCode"/>.</param>
        /// <param name="message">The cause and the remedy.</param>
        /// <param name="inner">What lies behind it.</param>
        public CoppiceException(string code, string message, Exception? inner = null) : base(message, inner)
        {
            Code = code;
        }

        /// <summary>
        /// One of <see cref="ErrorCode"/>, or a code that a later service has added. For a mistake in an event that
        /// nobody waits for, it is an <see cref="IssueCode"/>.
        /// </summary>
        public string Code { get; }

        /// <summary>The position in its call of the event at fault, if one is.</summary>
        public int? Index { get; internal set; }

        /// <summary>For <see cref="ErrorCode.Conflict"/>: why that event would have been left out.</summary>
        public Issue? Issue { get; internal set; }

        /// <summary>For <see cref="ErrorCode.PutOut"/>: the level.</summary>
        public string? Level { get; internal set; }

        internal static CoppiceException From(Error error) =>
            new(error.Code, error.Message) { Index = (int?)error.Index, Issue = error.Issue };

        internal static CoppiceException Closed() => new(ErrorCode.Closed, "the client is closed; open another");

        internal static CoppiceException PutOut(string level, string consequence) =>
            new(ErrorCode.PutOut, $"the shard was put out of {level}; {consequence}") { Level = level };

        /// <summary>Gives any failure of the client's background work the form in which the game gets it.</summary>
        internal static CoppiceException From(Exception failure) => failure switch
        {
            CoppiceException known => known,
            OperationCanceledException => Closed(),
            _ => new CoppiceException(ErrorCode.ClientFailed, $"the client has failed: {failure.Message}", failure),
        };

        internal CoppiceException Reworded(string message, int? index) =>
            new(Code, message, InnerException) { Index = index, Issue = Issue, Level = Level };
    }

    public static partial class ErrorCode
    {
        /// <summary>The call found no room, and buffered nothing.</summary>
        public const string BufferFull = "BufferFull";

        /// <summary>The client is closed, or the game has left the level.</summary>
        public const string Closed = "Closed";

        /// <summary>The shard no longer runs a level that it had entered.</summary>
        public const string PutOut = "PutOut";

        /// <summary>The server's certificate is not one that the client trusts.</summary>
        public const string Untrusted = "Untrusted";

        /// <summary>The outbox can't be opened or written.</summary>
        public const string OutboxFailed = "OutboxFailed";

        /// <summary>Code on one of the client's threads has thrown the inner exception.</summary>
        public const string ClientFailed = "ClientFailed";
    }
}
