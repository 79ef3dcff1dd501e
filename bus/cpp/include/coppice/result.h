#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "coppice/constants.gen.h"

/// The codes of the client's own errors.
namespace coppice::codes {
/// The call found no room, and buffered nothing. Send it again in a later frame.
inline constexpr std::string_view kBufferFull = "BufferFull";
/// The client is closed, or the level or the tracker has ended.
inline constexpr std::string_view kClosed = "Closed";
/// The shard no longer runs a level that it had not left.
inline constexpr std::string_view kPutOut = "PutOut";
/// The server's certificate is not one to trust.
inline constexpr std::string_view kUntrusted = "Untrusted";
/// The outbox can't be opened or written.
inline constexpr std::string_view kOutboxFailed = "OutboxFailed";
}  // namespace coppice::codes

namespace coppice {

struct Error {
  Error(std::string_view its_code, std::string its_message) : code(its_code), message(std::move(its_message)) {}

  /// One of coppice::codes.
  std::string code;
  /// The cause and the remedy, for a person.
  std::string message;
  /// Nothing has failed yet, and the client goes on trying.
  bool retrying = false;
  /// The position within its call of the event at fault, if one is.
  std::optional<std::uint32_t> index;
  /// For a Conflict: the code of the issue with which that event would have been left out.
  std::string issue;
};

/// A value, or the error in its place. `Result<>` is for a call that only succeeds or fails.
template <class T = std::monostate>
class [[nodiscard]] Result {
 public:
  Result() = default;
  // NOLINTBEGIN(google-explicit-constructor): a function returns either as it is.
  Result(T value) : held_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : held_(std::in_place_index<1>, std::move(error)) {}
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const { return held_.index() == 0; }

  /// These need a result that is true.
  T& operator*() { return std::get<0>(held_); }
  const T& operator*() const { return std::get<0>(held_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

  /// This needs a result that is false.
  const Error& error() const { return std::get<1>(held_); }

 private:
  std::variant<T, Error> held_;
};

/// Hears how a call ended. It runs once, inside Client::Tick.
template <class T = std::monostate>
using Callback = std::function<void(const Result<T>&)>;

}  // namespace coppice
