#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

namespace coppice::detail {

using Successors = std::map<std::uint64_t, std::uint64_t>;

/// Remembers which of the world's states the game is playing in. Epoch 0 stands for a world that didn't exist yet.
struct Epochs {
  /// Returns the epoch of events, given the oldest one in which any of their levels was loaded. Loading one level
  /// after a wipe must not let in what the game does to another that it still has from before.
  std::uint64_t Of(std::optional<std::uint64_t> made_in) const {
    return made_in ? std::min(latest, Current(*made_in)) : latest;
  }

  /// Returns the epoch to send for events that were noted in an earlier one.
  std::uint64_t Current(std::uint64_t noted) const {
    for (auto next = successors.find(noted); next != successors.end(); next = successors.find(noted)) {
      noted = next->second;
    }
    return noted;
  }

  void Reach(std::uint64_t epoch) { latest = std::max(latest, epoch); }

  /// The latest in which the game has opened, entered a level or loaded one.
  std::uint64_t latest = 0;
  /// Has the epochs that the game ended itself. What it sent after the event that did so is meant for the next.
  Successors successors;
};

}  // namespace coppice::detail
