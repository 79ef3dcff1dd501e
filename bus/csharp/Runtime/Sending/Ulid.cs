using System;
using System.Security.Cryptography;

namespace Coppice.Sending
{
    internal static class Ulid
    {
        private const string Digits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
        private const int TimeDigits = 10;
        private const int RandomDigits = 16;

        /// <summary>Returns a batch id that no other process will make: the time, and 80 random bits.</summary>
        public static string New()
        {
            var values = new byte[TimeDigits + RandomDigits];
            RandomNumberGenerator.Fill(values);
            long time = DateTimeOffset.UtcNow.ToUnixTimeMilliseconds();
            for (int i = TimeDigits - 1; i >= 0; i--)
            {
                values[i] = (byte)(time % Digits.Length);
                time /= Digits.Length;
            }
            return new string(Array.ConvertAll(values, value => Digits[value % Digits.Length]));
        }
    }
}
