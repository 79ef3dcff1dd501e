#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "coppice/result.h"

// The outbox's file is a line of magic and then frames. A frame is a CRC-32C of its remainder, the length of its data,
// its kind, a count of calls, and the data. The numbers are 32 bits, with the lowest byte first.
namespace coppice::detail {

struct Frame {
  enum class Kind : char {
    /// The first, which says whose events these are.
    kOwner = 'o',
    kCall = 'c',
    /// Has the head of a request for the oldest `count` calls.
    kBegin = 'b',
    /// Drops the oldest `count` calls, and has the new note.
    kFinish = 'f',
    /// The file holds all that the one before it did, and takes its place.
    kSwitch = 's',
  };

  static constexpr std::size_t kHeadBytes = 4 + 4 + 1 + 4;

  Kind kind;
  std::size_t count;
  std::string_view data;

  std::size_t Size() const { return kHeadBytes + data.size(); }
  void AppendTo(std::string& bytes) const;
};

/// What an outbox holds.
struct OutboxContents {
  /// Returns what a file's bytes hold, less a torn end.
  static Result<OutboxContents> Parse(std::string_view bytes, const std::string& path);
  /// Returns the shortest file that holds the same.
  std::string Encode() const;

  std::string owner;
  /// These have no answer yet. The oldest is first.
  std::deque<std::string> calls;
  /// How many of them may have been sent, in the request with that head.
  std::size_t sent = 0;
  std::string head;
  /// That of the last finish.
  std::string note;
  bool has_switch = false;
};

}  // namespace coppice::detail
