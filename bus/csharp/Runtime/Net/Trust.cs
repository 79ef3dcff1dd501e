using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Net.Security;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text.RegularExpressions;

namespace Coppice.Net
{
    /// <summary>
    /// Decides on a server's certificate. One that the system doesn't trust must be in date, name the host, and either
    /// be one of the game's own or be issued by one of those.
    /// </summary>
    internal sealed class Trust
    {
        private const string Remedy =
            "give the text of the service's certificate, or of its CA, as TrustedCertificates";

        private readonly List<byte[]> _trusted = new();

        // A handshake can only say no, so the reason is kept here for the request that then fails.
        private readonly ConcurrentDictionary<string, string?> _refusals = new();

        public Trust(string? pem)
        {
            if (pem == null)
            {
                return;
            }
            foreach (Match block in Regex.Matches(pem, "-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----"))
            {
                string text = block.Groups[1].Value;
                var bytes = new byte[text.Length];
                if (Convert.TryFromBase64String(text, bytes, out int size))
                {
                    _trusted.Add(bytes.AsSpan(0, size).ToArray());
                }
            }
            if (_trusted.Count == 0)
            {
                throw new CoppiceException(
                    ErrorCode.Invalid,
                    "TrustedCertificates: holds no certificate; give a PEM file's text, not its path");
            }
        }

        /// <summary>Says, once, why a server's last handshake was refused.</summary>
        public string? RefusalOf(Uri server) => _refusals.TryRemove(server.Authority, out string? why) ? why : null;

        public bool Accepts(
            HttpRequestMessage request, X509Certificate2? shown, X509Chain? sent, SslPolicyErrors errors)
        {
            Uri server = request.RequestUri;
            string? fault = errors == SslPolicyErrors.None ? null : Fault(server, shown, sent);
            _refusals[server.Authority] = fault == null ? null : $"its certificate {fault}";
            return fault == null;
        }

        private string? Fault(Uri server, X509Certificate2? shown, X509Chain? sent)
        {
            if (shown == null || _trusted.Count == 0)
            {
                return $"is not one that the system trusts for {server.Host}; {Remedy}";
            }
            if (DateTime.Now < shown.NotBefore || DateTime.Now > shown.NotAfter)
            {
                return $"is valid only from {shown.NotBefore:u} to {shown.NotAfter:u}; renew it, or set the clock";
            }
            // Mono reports no wrong name once it has found the issuer unknown, so the name is checked here.
            if (!CertificateNames.Cover(shown, server))
            {
                return $"is not for {server.Host}; connect by a name that it lists, or issue another";
            }
            return IsTrusted(shown) ? null : IssuerFault(shown, sent);
        }

        private bool IsTrusted(X509Certificate2 certificate) => _trusted.Exists(certificate.RawData.SequenceEqual);

        private string? IssuerFault(X509Certificate2 shown, X509Chain? sent)
        {
            using var chain = new X509Chain();
            chain.ChainPolicy.RevocationMode = X509RevocationMode.NoCheck;
            chain.ChainPolicy.VerificationFlags = X509VerificationFlags.AllowUnknownCertificateAuthority;
            chain.ChainPolicy.ApplicationPolicy.Add(new Oid("1.3.6.1.5.5.7.3.1", "Server Authentication"));
            try
            {
                chain.ChainPolicy.ExtraStore.AddRange(_trusted.Select(bytes => new X509Certificate2(bytes)).ToArray());
                chain.ChainPolicy.ExtraStore.AddRange(sent?.ChainPolicy.ExtraStore ?? new X509Certificate2Collection());
                bool isSound = chain.Build(shown);
                bool isOurs = chain.ChainElements.Cast<X509ChainElement>().Any(link => IsTrusted(link.Certificate));
                return isSound && isOurs ? null : $"is not issued by a trusted one; {Remedy}";
            }
            catch (NotSupportedException)
            {
                return "is not itself trusted, and Mono can follow only RSA keys to a CA; " +
                    "give the service's own certificate as TrustedCertificates, or add the CA to Mono's store";
            }
            catch (CryptographicException cause)
            {
                return $"can't be checked against TrustedCertificates: {cause.Message}";
            }
        }
    }
}
