using System;
using System.Threading;
using System.Threading.Tasks;

namespace Coppice
{
    /// <summary>
    /// Carries one HTTP request. The client has one over HttpClient, and does its own retrying, timing out and moving
    /// between servers. It calls from the thread pool, with several requests open at once, one of them for 20 s.
    /// </summary>
    public interface ITransport
    {
        /// <summary>
        /// Posts a body with <c>Content-Type: application/protobuf</c>, and throws if no answer comes.
        /// </summary>
        /// <param name="url">Where to.</param>
        /// <param name="secret">If there is one, it goes in the header <c>Authorization: Bearer SECRET</c>.</param>
        /// <param name="body">It must not be changed.</param>
        /// <param name="cancellation">Says that the answer is no longer wanted.</param>
        /// <returns>The answer, whatever its status.</returns>
        Task<(int Status, byte[] Body)> PostAsync(Uri url, string? secret, byte[] body, CancellationToken cancellation);
    }
}
