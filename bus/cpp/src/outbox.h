#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "file.h"
#include "frames.h"

namespace coppice::detail {

/// Keeps a queue of calls in a file, so that it outlasts its process.
///
/// The file is a log of three steps: a call is added; a request for the oldest calls begins; those are finished. Only
/// a beginning is synced. The other two outlast a crash of the process as they are. If the machine loses them, an
/// added call was never sent, and a finished one is sent again under its old id.
///
/// The game adds calls, and one other thread does the rest. The game must never wait for a sync or a rename, so when
/// most of the file is finished, it is replaced in steps, of which only the second holds the lock:
///
///  1. Write what is left to a draft, and sync it.
///  2. Add the calls that came meanwhile and a switch frame. From here on the draft is the file, whatever its name.
///  3. Rename the draft.
class Outbox {
 public:
  /// Makes the folder if need be, and returns what was left in it. That must be the same owner's.
  Result<OutboxContents> Open(const std::string& folder, const std::string& owner);

  /// After a failure the outbox is as it was.
  Result<> Add(std::string_view call);
  /// Returns once the disk knows that the oldest calls are being sent with a head. After an error, send nothing.
  Result<> Begin(std::size_t calls, std::string_view head);
  /// Drops the oldest calls, and replaces the note. A failure halts the outbox.
  void Finish(std::size_t calls, std::string_view note);
  bool IsEmpty();

  /// Keeps the file as it is from now on, for the next client.
  void Halt(const Error& cause);
  /// Lets another client have the folder.
  Result<> Close();

 private:
  Result<OutboxContents> Recover();
  Result<> Compact(std::uint64_t size);
  /// `covered` is how much of the present file the contents stand for.
  Result<> Replace(const OutboxContents& contents, std::uint64_t covered);
  /// These two need the lock.
  Result<> SwitchTo(File& draft, std::uint64_t draft_size, std::uint64_t covered);
  Result<> Append(const Frame& frame);

  std::string Path() const { return folder_ + "/events"; }
  std::string DraftPath() const { return Path() + ".part"; }

  std::string folder_;
  File lock_;

  std::mutex mutex_;
  File file_;
  /// Where the file's last whole frame ends.
  std::uint64_t size_ = 0;
  /// What each unfinished call takes in the file, and their sum.
  std::deque<std::size_t> held_;
  std::uint64_t held_bytes_ = 0;
  std::optional<Error> halted_;
  std::string scratch_;
};

}  // namespace coppice::detail
