#pragma once

#include <memory>

#include "coppice/client.h"
#include "follower.h"

namespace coppice::detail {

/// What a Client is a handle of: all of its parts, and the game's calls to them.
///
/// The game's thread runs the session itself and the follower. The sender, the watcher and the lease each have a
/// thread, and one more runs errands, which are the calls that take several requests. What those have to say comes
/// back through the mailbox and the queue of updates, which Tick empties.
class Session {
 public:
  Session(Options options, const std::shared_ptr<Transport>& transport, Callback<> opened);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  bool Tick(std::chrono::microseconds budget);
  void Start(events::ShardStarted run, Callback<events::Receipt> done);
  std::shared_ptr<Visit> Enter(const std::string& level, LevelListener& listener, events::LevelEntered entry);
  Result<> Send(const Report* reports, std::size_t count, bool is_atomic, Callback<events::Receipt> done);
  /// Is Send for a call that returns nothing, and so gives every failure to its callback.
  void SendOrTell(const Report& report, Callback<events::Receipt> done);
  void Flush(Callback<> done);
  std::size_t BufferedBytes() { return sender_.BufferedBytes(); }
  void State(events::StateRequest request, Callback<events::State> done);
  void PushDesign(std::string level, events::Design design, Callback<events::Receipt> done);
  void Sync(Result<SyncOrder> order, Callback<events::Receipt> done);
  Result<> Close(std::chrono::milliseconds patience);

 private:
  Result<> Buffer(const Report* reports, std::size_t count, Call& call);
  std::optional<std::uint64_t> EpochOf(const Report& report) const;

  /// Has another thread run `errand`, which must post the reply. If the client is closed, it posts that instead.
  template <class T, class Errand>
  void RunErrand(Callback<T> done, Errand errand);
  /// These run as errands.
  Result<events::Receipt> StoreList(const SyncOrder& order);
  void RunSync(SyncOrder& order, Reply<events::Receipt> reply);

  /// Returns kDone if there was nothing to do.
  Progress Step();
  void WakeSender();
  Result<> Stop();

  const Options options_;
  Mailbox mailbox_;
  UpdateQueue updates_;
  Service service_;
  Lease lease_;
  Sender sender_;
  Watcher watcher_;
  Worker errands_;
  Follower follower_;

  bool is_ticking_ = false;
  bool is_closed_ = false;
  bool has_unsent_calls_ = false;
  /// The last call's bytes, whose memory the next one uses.
  std::string scratch_;
};

}  // namespace coppice::detail
