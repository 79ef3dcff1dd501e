#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "batch.h"
#include "epochs.h"
#include "outbox.h"

namespace coppice::detail {

/// What a batch must carry, as the client knows it after its last answer.
struct Fences {
  std::optional<std::uint64_t> session;
  std::string design;
};

/// The queue of an earlier client.
struct Leftovers {
  std::deque<Batch> batches;
  Fences fences;
  Successors successors;
};

/// Keeps the sender's queue in an outbox. Until it is opened, it keeps nothing.
///
/// It loses nothing, since a call is in it before Send returns. It doubles nothing, since a request's id is synced to
/// it before the request is sent. The next client sends that request again as it was, and the service knows the id.
/// All later calls were never sent, and so may take new ids.
///
/// What is left over goes out under the old run's session, design and epochs, so it meets the same fences as it would
/// have without the crash.
///
/// But for Add, its methods belong to the sending thread.
class Journal {
 public:
  Result<Leftovers> Open(const std::string& folder, const std::string& owner);

  Result<> Add(const Call& call, std::uint64_t epoch);
  Result<> Begin(std::size_t calls, const std::string& head);
  void Follow(std::uint64_t from, std::uint64_t to) { successors_[from] = to; }
  void Finish(std::size_t calls, const Fences& fences);
  /// Leaves the outbox as it is for the next client, after a request has ended with its outcome unknown.
  void Halt(const Error& cause);
  Result<> Close();

 private:
  std::unique_ptr<Outbox> outbox_;
  /// Those that calls in the outbox may need.
  Successors successors_;
};

}  // namespace coppice::detail
