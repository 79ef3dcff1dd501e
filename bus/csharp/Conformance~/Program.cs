using System;
using System.IO;
using System.Text;

namespace Coppice.Conformance
{
    /// <summary>The driver of bus/conformance, whose README gives the commands and the notes.</summary>
    internal static class Program
    {
        private static int Main()
        {
            var utf8 = new UTF8Encoding(false);
            using var input = new StreamReader(Console.OpenStandardInput(), utf8);
            using var output = new StreamWriter(Console.OpenStandardOutput(), utf8) { NewLine = "\n" };
            var notes = new Notes(output);
            using var driver = new Driver(notes);
            while (input.ReadLine() is { } line)
            {
                try
                {
                    driver.Follow(new Words(line));
                }
                catch (Exception fault)
                {
                    Console.Error.WriteLine($"{line[..Math.Min(line.Length, 200)]}: {fault}");
                    return 1;
                }
                notes.EndAnswer();
            }
            return 0;
        }
    }
}
