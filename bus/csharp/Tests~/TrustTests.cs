using System;
using System.IO;
using System.Net.Http;
using System.Net.Security;
using System.Runtime.InteropServices;
using System.Security.Cryptography.X509Certificates;
using Coppice.Net;

namespace Coppice.Tests
{
    /// <summary>
    /// The servers' certificates are for *.studio.test and 127.0.0.1, and last a century. "impostor" is issued by
    /// another CA of the same name as rsa-ca, and "rsa-forged" by rsa-server, which is no CA. Nothing here connects.
    /// </summary>
    internal static class TrustTests
    {
        public static Action[] All => new Action[]
        {
            AStudiosOwnCAIsTrusted, OtherIssuersAreRefused, TheHostMustBeNamed, AnEllipticCAWorksOrNamesTheRemedy,
        };

        private static string PathOf(string name) =>
            Path.Combine(AppContext.BaseDirectory, "certificates", name + ".pem");

        private static string Verdict(string shown, string trusted, string host = "127.0.0.1", string? sentToo = null)
        {
            var trust = new Trust(File.ReadAllText(PathOf(trusted)));
            using var request = new HttpRequestMessage(HttpMethod.Post, $"https://{host}:8422/");
            using var certificate = new X509Certificate2(PathOf(shown));
            using var sent = new X509Chain();
            sent.ChainPolicy.ExtraStore.Add(new X509Certificate2(PathOf(sentToo ?? shown)));
            bool isAccepted = trust.Accepts(request, certificate, sent, SslPolicyErrors.RemoteCertificateChainErrors);
            return isAccepted ? "accepted" : trust.RefusalOf(request.RequestUri)!;
        }

        private static void Says(string verdict, string text) =>
            Expect.True(verdict.Contains(text, StringComparison.Ordinal), $"\"{verdict}\" holds \"{text}\"");

        private static void AStudiosOwnCAIsTrusted()
        {
            Says(Verdict("rsa-server", "rsa-ca"), "accepted");
            Says(Verdict("ec-server", "ec-server"), "accepted");
        }

        private static void OtherIssuersAreRefused()
        {
            Says(Verdict("impostor", "rsa-ca"), "not issued by");
            Says(Verdict("rsa-forged", "rsa-ca", sentToo: "rsa-server"), "not issued by");
            Says(Verdict("rsa-server", "impostor", sentToo: "rsa-ca"), "not issued by");
        }

        private static void TheHostMustBeNamed()
        {
            Says(Verdict("rsa-server", "rsa-ca", "EU.studio.test"), "accepted");
            foreach (string host in new[] { "studio.test", "a.b.studio.test", "localhost", "127.0.0.2", "[::1]" })
            {
                Says(Verdict("rsa-server", "rsa-ca", host), "is not for");
            }
        }

        private static void AnEllipticCAWorksOrNamesTheRemedy()
        {
            bool isMono = RuntimeInformation.FrameworkDescription.StartsWith("Mono", StringComparison.Ordinal);
            Says(Verdict("ec-server", "ec-ca"), isMono ? "give the service's own certificate" : "accepted");
        }
    }
}
