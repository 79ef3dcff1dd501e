using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

namespace Coppice.Tests
{
    internal static class Expect
    {
        /// <summary>Only a test that has failed waits so long.</summary>
        public static readonly TimeSpan Patience = TimeSpan.FromSeconds(60);

        public static void True(bool holds, string what)
        {
            if (!holds)
            {
                throw new InvalidOperationException($"expected that {what}");
            }
        }

        public static void Equal<T>(T got, T want) => True(Equals(got, want), $"{got} is {want}");

        public static void Same<T>(IEnumerable<T> got, IEnumerable<T> want) =>
            Equal(string.Join(" | ", got), string.Join(" | ", want));

        public static T Throws<T>(Action action, string text) where T : Exception
        {
            try
            {
                action();
            }
            catch (T thrown)
            {
                True(thrown.Message.Contains(text, StringComparison.Ordinal), $"\"{thrown.Message}\" holds \"{text}\"");
                return thrown;
            }
            throw new InvalidOperationException($"expected an exception that says \"{text}\"");
        }

        /// <summary>Ticks some clients until a condition holds.</summary>
        public static void Soon(Func<bool> holds, params Client[] clients)
        {
            var waited = Stopwatch.StartNew();
            while (!holds())
            {
                True(waited.Elapsed < Patience, "the condition comes to hold");
                Array.ForEach(clients, client => client.Tick(TimeSpan.FromMilliseconds(1)));
                Thread.Yield();
            }
        }
    }
}
