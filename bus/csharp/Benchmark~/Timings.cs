using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;

namespace Coppice.Benchmark
{
    /// <summary>Times on the wall clock, so they include the garbage collector's pauses and the system's.</summary>
    internal sealed class Timings
    {
        private readonly List<(double Seconds, bool HadCollection)> _samples;
        private long _start;
        private int _collections;

        public Timings(int capacity)
        {
            _samples = new List<(double, bool)>(capacity);
        }

        public void Start()
        {
            _collections = GC.CollectionCount(0);
            _start = Stopwatch.GetTimestamp();
        }

        public void Stop(TimeSpan unlessUnder = default)
        {
            double seconds = (double)(Stopwatch.GetTimestamp() - _start) / Stopwatch.Frequency;
            if (seconds >= unlessUnder.TotalSeconds)
            {
                _samples.Add((seconds, GC.CollectionCount(0) != _collections));
            }
        }

        public string Describe(double inASecond, string unit)
        {
            double[] sorted = _samples.Select(sample => sample.Seconds * inASecond).OrderBy(time => time).ToArray();
            double At(double share) => sorted[(int)(share * (sorted.Length - 1))];
            return $"mean {sorted.Average():F2}, median {At(0.5):F2}, 99% {At(0.99):F2}, most {At(1):F2} {unit}";
        }

        public string DescribeOverruns(TimeSpan budget)
        {
            var overruns = _samples.FindAll(sample => sample.Seconds > budget.TotalSeconds);
            int collected = overruns.Count(sample => sample.HadCollection);
            return $"{overruns.Count} of {_samples.Count} frames over, {collected} of them in a garbage collection";
        }
    }
}
