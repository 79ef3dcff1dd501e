using System;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Coppice.Net
{
    internal sealed class HttpTransport : ITransport, IDisposable
    {
        private const string Protobuf = "application/protobuf";

        /// <summary>The service's pages have under 1 MiB, so this only bounds what a wrong server can send.</summary>
        private const int MaxAnswerBytes = 16 << 20;

        /// <summary>
        /// Mono allows a process two connections to a host. Each client's watch holds one all the time, so batches and
        /// renewals would wait behind it.
        /// </summary>
        private const int ConnectionsToAHost = 1024;

        private static readonly bool IsMono =
            RuntimeInformation.FrameworkDescription.StartsWith("Mono", StringComparison.Ordinal);

        private readonly Trust _trust;

        // Making the first HttpClient loads libraries for tens of milliseconds, so it is left to the first request.
        private readonly Lazy<HttpClient> _http;

        public HttpTransport(string? trustedCertificates)
        {
            _trust = new Trust(trustedCertificates);
            _http = new Lazy<HttpClient>(() => Connect(_trust));
        }

        public async Task<(int Status, byte[] Body)> PostAsync(
            Uri url, string? secret, byte[] body, CancellationToken cancellation)
        {
            if (IsMono)
            {
                // For each request, since Mono forgets the settings of a host that has been idle.
                ServicePoint host = ServicePointManager.FindServicePoint(url);
                host.ConnectionLimit = ConnectionsToAHost;
                host.UseNagleAlgorithm = false;
            }
            using var request = new HttpRequestMessage(HttpMethod.Post, url) { Content = new ByteArrayContent(body) };
            request.Content.Headers.ContentType = new MediaTypeHeaderValue(Protobuf);
            request.Headers.ExpectContinue = false;
            if (!string.IsNullOrEmpty(secret))
            {
                request.Headers.Authorization = new AuthenticationHeaderValue("Bearer", secret);
            }

            using HttpResponseMessage answer = await Send(request, cancellation).ConfigureAwait(false);
            if (answer.Content.Headers.ContentType?.MediaType != Protobuf)
            {
                throw new InvalidDataException(
                    $"the answer, of status {(int)answer.StatusCode}, is not Coppice's; is http:// or https:// right?");
            }
            return ((int)answer.StatusCode, await answer.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
        }

        public void Dispose()
        {
            if (_http.IsValueCreated)
            {
                _http.Value.Dispose();
            }
        }

        private static HttpClient Connect(Trust trust)
        {
            var handler = new HttpClientHandler { AllowAutoRedirect = false, UseCookies = false };
            try
            {
                handler.ServerCertificateCustomValidationCallback = trust.Accepts;
                handler.MaxConnectionsPerServer = ConnectionsToAHost;
            }
            catch (Exception lack) when (lack is NotImplementedException or NotSupportedException)
            {
                // Some builds of Mono lack these. They trust what the system does, and go by the ServicePoint.
            }
            return new HttpClient(handler, disposeHandler: true)
            {
                Timeout = Timeout.InfiniteTimeSpan,
                MaxResponseContentBufferSize = MaxAnswerBytes,
            };
        }

        private async Task<HttpResponseMessage> Send(HttpRequestMessage request, CancellationToken cancellation)
        {
            try
            {
                return await _http.Value.SendAsync(request, cancellation).ConfigureAwait(false);
            }
            catch (HttpRequestException cause) when (_trust.RefusalOf(request.RequestUri) is { } refusal)
            {
                throw new CoppiceException(ErrorCode.Untrusted, refusal, cause);
            }
        }
    }
}
