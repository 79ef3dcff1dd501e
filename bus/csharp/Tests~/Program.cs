using System;
using System.Linq;

namespace Coppice.Tests
{
    /// <summary>Runs the tests, which need no test framework and so no package. bus/conformance has the rest.</summary>
    internal static class Program
    {
        private static int Main(string[] args)
        {
            if (args.Length != 1)
            {
                Console.Error.WriteLine("give the HTTP address of an ingest that has no access file");
                return 2;
            }
            Action[] tests = new[]
            {
                WireTests.All, StructureTests.All, SpaceTests.All, OutboxTests.All, TrustTests.All, ClientTests.All,
                new RaceTests(args[0]).All,
            }.SelectMany(suite => suite).ToArray();
            int failed = tests.Count(test => !Passes(test));
            Console.WriteLine($"{tests.Length - failed} passed, {failed} failed");
            return failed == 0 ? 0 : 1;
        }

        private static bool Passes(Action test)
        {
            try
            {
                test();
                return true;
            }
            catch (Exception failure)
            {
                Console.WriteLine($"FAIL {test.Method.Name}: {failure}");
                return false;
            }
        }
    }
}
