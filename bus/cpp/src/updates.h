#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "coppice/result.h"
#include "snapshot.h"
#include "worker.h"

namespace coppice::detail {

/// One step of the watch.
struct Update {
  /// A state of some levels or actors. The events that follow may be in it already.
  struct Loaded {
    std::unique_ptr<const Snapshot> snapshot;
    /// A sync has these run just before the restore, and after it.
    Task before{};
    Task after{};
  };
  struct Heard {
    std::vector<events::Event> events;
  };
  /// All that concerns the shard up to a seq has been told.
  struct Passed {
    std::uint64_t seq;
  };
  /// At a seq the shard was out of some levels or, if `is_inverted`, out of all but those.
  struct Lost {
    std::uint64_t seq;
    std::vector<std::string> levels;
    bool is_inverted;
  };
  struct Ended {
    Error cause;
  };

  std::variant<Loaded, Heard, Passed, Lost, Ended> what;
};

/// Carries updates to Tick, in order. The watch waits for room, so a game that is slow only lags.
class UpdateQueue {
 public:
  void Push(Update update) {
    auto shared = std::make_shared<Update>(std::move(update));
    const std::lock_guard lock(mutex_);
    updates_.push_back(std::move(shared));
  }

  /// Returns null if there is none.
  std::shared_ptr<Update> Pop() {
    const std::lock_guard lock(mutex_);
    if (updates_.empty()) {
      return nullptr;
    }
    std::shared_ptr<Update> update = std::move(updates_.front());
    updates_.pop_front();
    has_room_.notify_one();
    return update;
  }

  void AwaitRoom() {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return is_stopped_ || updates_.size() < kRoom; });
  }

  /// Ends the waiting, now and from now on.
  void Stop() {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
    has_room_.notify_one();
  }

 private:
  /// An update is a state, or at most one answer of under 1 MiB. So this bounds the backlog's bytes too.
  static constexpr std::size_t kRoom = 16;

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::deque<std::shared_ptr<Update>> updates_;
  bool is_stopped_ = false;
};

}  // namespace coppice::detail
