using System;
using System.Threading;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Net;

namespace Coppice.Sending
{
    /// <summary>
    /// Renews the lease of the client's latest run. It doesn't count on the batches for that, since one of them may be
    /// held up for longer than the lease.
    /// </summary>
    internal sealed class Lease
    {
        /// <summary>Lets two renewals in a row get lost.</summary>
        private const int RenewalsPerLease = 4;

        private readonly string _shard;
        private readonly Service _service;
        private readonly Inbox _inbox;
        private RenewRequest? _latest;

        public Lease(string shard, Service service, Inbox inbox)
        {
            _shard = shard;
            _service = service;
            _inbox = inbox;
        }

        public void Keep(ulong session, double seconds)
        {
            var request = new RenewRequest { Shard = _shard, Session = session };
            Volatile.Write(ref _latest, request);
            if (seconds > 0)
            {
                _ = Task.Run(() => Renew(request, seconds / RenewalsPerLease));
            }
        }

        private async Task Renew(RenewRequest request, double interval)
        {
            bool hasTold = false;
            while (Volatile.Read(ref _latest) == request)
            {
                try
                {
                    await Task.Delay(TimeSpan.FromSeconds(interval), _service.Life).ConfigureAwait(false);
                    await _service.Call("renew", request, () => new Renewed(), Timing.Within(interval))
                        .ConfigureAwait(false);
                    hasTold = false;
                }
                catch (CoppiceException error) when (error.Code == ErrorCode.StaleSession)
                {
                    return; // A run that was replaced hears of that from its writes and its watch.
                }
                catch (CoppiceException error)
                {
                    if (!hasTold)
                    {
                        _inbox.Report(error.Reworded($"renewing the lease: {error.Message}", index: null));
                    }
                    hasTold = true;
                }
            }
        }
    }
}
