using System;
using Coppice.Events;

namespace Coppice.Net
{
    internal enum SetbackCause
    {
        /// <summary>The connection failed, or something else than Coppice answered.</summary>
        Unreachable,

        /// <summary>No answer came in time.</summary>
        Silence,

        /// <summary>The server says that it can't serve. Another may.</summary>
        Unavailable,

        /// <summary>The service asks for patience.</summary>
        Busy,
    }

    /// <summary>A failed attempt, after which the request may be sent again.</summary>
    internal sealed class Setback
    {
        private Setback(SetbackCause cause, string text, Exception? inner = null)
        {
            Cause = cause;
            Text = text;
            Inner = inner;
        }

        public SetbackCause Cause { get; }
        public string Text { get; }
        public Exception? Inner { get; }
        public bool IsUntrusted => Inner is CoppiceException { Code: ErrorCode.Untrusted };

        public static Setback Silence(Route route, TimeSpan limit) => new(
            SetbackCause.Silence,
            $"{route.Name} gave no answer in {limit.TotalSeconds} s; see that ingest runs there");

        public static Setback Unreachable(Route route, Exception cause)
        {
            string text = cause is CoppiceException
                ? $"can't use {route.Name}: {cause.Message}"
                : $"can't reach {route.Name} ({cause.GetBaseException().Message}); start ingest, or correct Servers";
            return new Setback(SetbackCause.Unreachable, text, cause);
        }

        public static Setback Refused(Route route, Error refusal) => new(
            refusal.Code == ErrorCode.Unavailable ? SetbackCause.Unavailable : SetbackCause.Busy,
            $"{route.Name} says {refusal.Code}: {refusal.Message}");
    }
}
