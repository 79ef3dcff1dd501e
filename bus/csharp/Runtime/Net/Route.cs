using System;
using System.Threading;
using System.Threading.Tasks;

namespace Coppice.Net
{
    /// <summary>
    /// The server to which all of a client's requests go for now. Once one of them gives it up, the others follow at
    /// once: a watch would otherwise wait out its 20 s at a server that hangs.
    /// </summary>
    internal sealed class Route
    {
        private readonly TaskCompletionSource<bool> _givenUp = new(TaskCreationOptions.RunContinuationsAsynchronously);
        private readonly Uri[] _servers;
        private readonly int _index;

        public Route(Uri[] servers, int index = 0)
        {
            _servers = servers;
            _index = index;
        }

        public Uri Server => _servers[_index];

        /// <summary>The server as messages name it: with its port, even if that is the default.</summary>
        public string Name => $"{Server.Scheme}://{Server.Host}:{Server.Port}";

        public Task GivenUp => _givenUp.Task;

        /// <summary>Moves on to the next server, if there is one and no other request has moved on already.</summary>
        public void GiveUp(ref Route present)
        {
            if (_servers.Length > 1)
            {
                Interlocked.CompareExchange(ref present, new Route(_servers, (_index + 1) % _servers.Length), this);
                _givenUp.TrySetResult(true);
            }
        }
    }
}
