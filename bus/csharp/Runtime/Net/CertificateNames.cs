using System;
using System.Linq;
using System.Net;
using System.Security.Cryptography.X509Certificates;
using System.Text;

namespace Coppice.Net
{
    /// <summary>Reads a certificate's subject alternative names, for which netstandard2.1 has no API.</summary>
    internal static class CertificateNames
    {
        private const string ExtensionId = "2.5.29.17";

        // The DER tags of the list, and of two kinds of name in it (RFC 5280, 4.2.1.6).
        private const byte Sequence = 0x30;
        private const byte DnsName = 0x82;
        private const byte IPAddressName = 0x87;

        public static bool Cover(X509Certificate2 certificate, Uri server) =>
            certificate.Extensions[ExtensionId] is { } names && Cover(names.RawData, server.IdnHost);

        public static bool Cover(ArraySegment<byte> extension, string host)
        {
            byte[]? address = IPAddress.TryParse(host, out IPAddress? parsed) ? parsed.GetAddressBytes() : null;
            ArraySegment<byte> names = Take(ref extension, out byte outer);
            while (outer == Sequence && names.Count > 0)
            {
                ArraySegment<byte> name = Take(ref names, out byte tag);
                bool matches = address == null
                    ? tag == DnsName && Matches(Encoding.ASCII.GetString(name.ToArray()), host)
                    : tag == IPAddressName && address.SequenceEqual(name);
                if (matches)
                {
                    return true;
                }
            }
            return false;
        }

        // A star stands for the whole of the first label, and for nothing else.
        private static bool Matches(string name, string host)
        {
            int dot = host.IndexOf('.', StringComparison.Ordinal);
            return name.Equals(host, StringComparison.OrdinalIgnoreCase) ||
                (dot > 0 && name.Equals("*" + host[dot..], StringComparison.OrdinalIgnoreCase));
        }

        /// <summary>
        /// Takes the first DER value off some bytes. If it is malformed, nothing is left, and the tag is 0.
        /// </summary>
        private static ArraySegment<byte> Take(ref ArraySegment<byte> bytes, out byte tag)
        {
            ArraySegment<byte> whole = bytes;
            bytes = ArraySegment<byte>.Empty;
            tag = 0;
            (int start, int size) = whole.Count switch
            {
                >= 2 when whole[1] < 0x80 => (2, whole[1]),
                >= 3 when whole[1] == 0x81 => (3, whole[2]),
                >= 4 when whole[1] == 0x82 => (4, (whole[2] << 8) | whole[3]),
                _ => (1, whole.Count),
            };
            if (start + size > whole.Count)
            {
                return bytes;
            }
            tag = whole[0];
            bytes = whole[(start + size)..];
            return whole.Slice(start, size);
        }
    }
}
