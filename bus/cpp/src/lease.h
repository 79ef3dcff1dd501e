#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "service.h"

namespace coppice::detail {

/// Renews the lease of the client's latest run. It doesn't count on the batches for that, since one of them may be
/// held up for longer than the lease.
class Lease {
 public:
  Lease(std::string shard, Service& service, Mailbox& mailbox)
      : shard_(std::move(shard)), service_(service), mailbox_(mailbox) {}

  /// Takes the run that the service has just begun. 0 seconds is no lease.
  void Begin(std::uint64_t session, double seconds);
  std::optional<std::uint64_t> Session();

  /// Fails with kStaleSession if another run has started under the shard's name since this one did.
  Result<> Renew(const Asking& asking = {"renew"});

  /// The service must be stopped first.
  void Stop();

 private:
  void Keep(std::uint64_t session, Clock::duration interval);

  const std::string shard_;
  Service& service_;
  Mailbox& mailbox_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::uint64_t> session_;
  bool is_stopped_ = false;
  Worker worker_;
};

}  // namespace coppice::detail
