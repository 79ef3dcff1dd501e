using System;

namespace Coppice.Net
{
    /// <summary>How long an attempt may go unanswered before the request is sent again.</summary>
    internal readonly struct Timing
    {
        /// <summary>A request that is cheap to repeat is soon tried elsewhere, since its server may hang.</summary>
        private const double CheapSeconds = 3;
        private const double CostlySeconds = 12;

        /// <summary>The wait doubles up to this, so that even a slow service gets through.</summary>
        private const double LongestSeconds = 48;

        /// <summary>The service holds a batch that asks to settle for so long at most.</summary>
        private const double SettleSeconds = 2;

        private readonly double _held;
        private readonly double _wait;

        private Timing(double held, double wait, bool isOpening = false)
        {
            _held = held;
            _wait = wait;
            IsOpening = isOpening;
        }

        public static Timing Cheap => new(0, CheapSeconds);
        public static Timing Costly => new(0, CostlySeconds);
        public static Timing Settling => new(SettleSeconds, CheapSeconds);

        /// <summary>For the first request, which fails if no server can answer it.</summary>
        public static Timing Opening => new(0, CheapSeconds, isOpening: true);

        public bool IsOpening { get; }
        public bool IsLongPoll => _held > SettleSeconds;
        public TimeSpan Limit => TimeSpan.FromSeconds(_held + _wait);

        public static Timing LongPoll(double seconds) => new(seconds, CheapSeconds);

        /// <summary>For a request that is of little use after some seconds.</summary>
        public static Timing Within(double seconds) => new(0, Math.Clamp(seconds, 0.5, CheapSeconds));

        public Timing Lengthened() => new(_held, Math.Min(2 * _wait, LongestSeconds), IsOpening);
    }
}
