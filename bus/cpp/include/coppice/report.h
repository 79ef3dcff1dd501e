#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "coppice/events.h"
#include "coppice/result.h"

namespace coppice {

namespace detail {
struct Prediction;
class Session;
class Visit;
}  // namespace detail

/// An event on its way to Client::Send. A Tracker or a Level gives one for what the game has just done, and the game
/// must send those in the order in which it got them. Any other event converts to one.
class [[nodiscard]] Report {
 public:
  Report(events::Event event) : event_(std::move(event)) {}  // NOLINT(google-explicit-constructor)
  /// Stands for play that can't be reported. Sending it fails with the error.
  explicit Report(Error error) : error_(std::move(error)) {}

  /// Names the player who did it.
  Report By(std::string player) && {
    event_.player = std::move(player);
    return std::move(*this);
  }

  /// The game may set more of the event, such as its play_time.
  events::Event& event() { return event_; }
  const events::Event& event() const { return event_; }

 private:
  friend class detail::Session;
  friend class detail::Visit;

  events::Event event_;
  std::optional<Error> error_;
  /// The epoch of its level when the game played it, which a load may have replaced by the time that it is sent.
  std::optional<std::uint64_t> made_in_;
  std::shared_ptr<detail::Prediction> prediction_;
};

}  // namespace coppice
