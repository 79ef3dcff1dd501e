#include "lease.h"

namespace coppice::detail {
namespace {

/// Lets two renewals in a row get lost.
constexpr int kRenewalsPerLease = 4;

}  // namespace

void Lease::Begin(std::uint64_t session, double seconds) {
  {
    const std::lock_guard lock(mutex_);
    session_ = session;
  }
  changed_.notify_all();
  if (seconds > 0) {
    const std::chrono::duration<double> lease(seconds);
    const auto interval = std::chrono::duration_cast<Clock::duration>(lease / kRenewalsPerLease);
    worker_.Post([this, session, interval] { Keep(session, interval); });
  }
}

std::optional<std::uint64_t> Lease::Session() {
  const std::lock_guard lock(mutex_);
  return session_;
}

Result<> Lease::Renew(const Asking& asking) {
  RenewRequest request;
  request.shard = shard_;
  request.session = Session();
  if (!request.session) {
    return {};
  }
  const Result<Renewed> renewed = service_.Ask<Renewed>(asking, events::Encode(request));
  return renewed ? Result<>() : renewed.error();
}

void Lease::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  changed_.notify_all();
  worker_.Join();
}

void Lease::Keep(std::uint64_t session, Clock::duration interval) {
  const auto has_ended = [this, session] { return is_stopped_ || session_ != session; };
  bool has_complained = false;
  for (Clock::time_point due = Clock::now() + interval;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, due, has_ended);
    if (has_ended()) {
      return;
    }
    lock.unlock();

    due = Clock::now() + interval;
    const Result<> renewed = Renew({"renew", {}, interval});
    // An outage is told by the service, and a run that was replaced hears of that from its writes and its watch.
    const bool is_refused = !renewed && !renewed.error().retrying && renewed.error().code != codes::kStaleSession &&
                            renewed.error().code != codes::kClosed;
    if (is_refused && !has_complained) {
      mailbox_.PostError({renewed.error().code, "renewing the lease: " + renewed.error().message});
    }
    has_complained = is_refused;
  }
}

}  // namespace coppice::detail
