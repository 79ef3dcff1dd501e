#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "sender.h"
#include "streaming.h"
#include "updates.h"

namespace coppice::detail {

/// One watch for all the levels that the shard is in, as they come and go.
///
/// A state is always that of the present, and so may be ahead of the events that are being read. The invariant is that
/// a level's event is told if, and only if, the level's last state doesn't hold it and no further state is due.
class Watcher {
 public:
  Watcher(const std::string& shard, Service& service, Sender& sender, Lease& lease, UpdateQueue& updates)
      : shard_(shard), service_(service), sender_(sender), lease_(lease), updates_(updates), membership_(shard) {}

  /// Watches on a thread of its own, until it tells of its end. It begins after the start of a run, or else now.
  void Begin(std::optional<std::uint64_t> session);

  /// Reads a state out of turn, on the caller's thread, and tells it before any event that it doesn't hold. Without
  /// actors it is the whole level's. `loaded` gives all but the snapshot.
  Result<> Refresh(const std::string& level, const std::vector<std::string>& actors, Snapshot::Scope scope,
                   Update::Loaded loaded = {});

  /// The service and the queue must be stopped first.
  void Stop() { worker_.Join(); }

 private:
  Result<> Seat();
  Result<> FollowOnePage();

  /// These need the lock.
  Result<> Take(events::Event event);
  bool Lacks(const std::string& level, std::uint64_t seq) const;
  void TellHeard();
  Result<> TellArrivals();
  Result<> TellStaleLevels();
  Result<> TellActors(const std::string& level, const std::vector<std::string>& actors, Snapshot::Scope scope,
                      Update::Loaded loaded);
  Result<std::uint64_t> TellState(const std::vector<std::string>& levels, const std::vector<std::string>& actors,
                                  Snapshot::Scope scope, Update::Loaded loaded);

  const std::string& shard_;
  Service& service_;
  Sender& sender_;
  Lease& lease_;
  UpdateQueue& updates_;

  /// Is held from reading a state until it is told, and while a page is. So no state is older than what precedes it.
  std::mutex mutex_;

  // Only the watching thread uses these.
  /// Where the shard was at the seq after_.
  Membership membership_;
  std::uint64_t after_ = 0;
  /// The world's epoch when after_ was learnt, or 0. By that the service tells of a restore.
  std::uint64_t epoch_ = 0;
  /// The seq of each level's last state, and the levels that are due another.
  std::map<std::string, std::uint64_t> loaded_;
  std::set<std::string> stale_;
  /// What is yet to be told of the page. Actors that arrive in one batch share a request, by level.
  std::vector<events::Event> heard_;
  std::map<std::string, std::vector<std::string>> arrivals_;
  std::string arrivals_batch_;
  bool has_heard_a_start_ = false;

  Worker worker_;
};

}  // namespace coppice::detail
