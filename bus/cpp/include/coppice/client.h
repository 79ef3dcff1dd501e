#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "coppice/level.h"
#include "coppice/transport.h"

namespace coppice {

/// Says where a client writes, and as whom. It needs servers, world, shard and on_error.
struct Options {
  /// Addresses of the transport's kind, separated by commas. The client moves on when one fails.
  std::string servers;
  std::string world;
  /// Names this game server. Two clients of a world must not share a name.
  std::string shard;
  /// The login, if the service has an access file. HTTP needs only the secret.
  std::string user;
  std::string secret;

  /// The space of every Instance, Actor and change that the game gives or gets.
  Space space;
  /// Pins the manifest that this build was made for: while the world has another, writes and entries fail with
  /// kDesignMismatch. The pin follows the client's own Bind and PushDesign.
  std::string design;
  /// Holds a clock event's receipt until the regrowth and resets that it causes are logged, for 2 s at most.
  bool settle = false;
  /// Bounds the encoded events that have no receipt yet.
  std::size_t buffer_bytes = std::size_t{4} << 20U;
  /// A folder of this shard's own, in UTF-8, that keeps buffered events through a crash.
  std::string outbox;

  /// Hears of every failure that no other callback waits for, and of outages, which have `retrying` set.
  std::function<void(const Error&)> on_error;
  /// Hears of each event of the world and of the shard's levels, its own too, once lists and actors show it.
  std::function<void(const events::Event&)> on_event;
};

/// One shard's connection to one world.
///
/// A client, its levels and its trackers belong to one thread at a time, usually the game's. No call but Close waits
/// for the service, and every callback runs inside Tick. A callback may use the client, but not destroy it.
/// Where `done` is left out, a failure goes to Options::on_error.
class Client {
 public:
  /// Begins to connect, and to send what an earlier client left in the outbox. Calls that are made before that is
  /// done wait in memory. If it fails, so do they, and the client is closed.
  Client(Options options, const std::shared_ptr<Transport>& transport, Callback<> opened = {});
  /// Stops at once, and runs no more callbacks. Only an outbox keeps the events that have no receipt.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// Sends the frame's events off, and runs callbacks until none is due or the budget is spent. It always makes some
  /// progress. Returns true if more is due.
  bool Tick(std::chrono::microseconds budget);

  /// Begins a new run of the shard, and belongs before its first entry. An earlier run of that name is put out of its
  /// levels and fenced. The client renews the run's lease, if it has one, even while the game doesn't tick.
  void Start(events::ShardStarted run = {}, Callback<events::Receipt> done = {});

  /// Enters a level, loads it and follows it from there on. The listener must outlive the Level.
  [[nodiscard]] Level Enter(const std::string& level, LevelListener& listener, events::LevelEntered entry = {});

  /// Buffers events, which commit together and after those of earlier calls. They are sent again until the service
  /// answers, and stored once. The receipt has only this call's issues and trigger results, indexed within the call.
  ///
  /// After an error here, nothing is buffered and `done` doesn't run.
  Result<> Send(const Report& report, Callback<events::Receipt> done = {});
  Result<> Send(const std::vector<Report>& reports, Callback<events::Receipt> done = {});
  /// Is Send, but if one event would be left out, none is stored and the call fails with kConflict.
  Result<> SendAtomic(const std::vector<Report>& reports, Callback<events::Receipt> done = {});

  /// Is done once every earlier call has its outcome.
  void Flush(Callback<> done);
  /// Returns how much of Options::buffer_bytes is taken.
  std::size_t BufferedBytes() const;

  /// Reads a state, such as some players' records, with all its pages joined. It enters no level.
  void State(events::StateRequest request, Callback<events::State> done);

  /// Gives a level a design of any size. The receipt's `design` is the world's new manifest. The world changes in one
  /// step at the end, which calls that are made before `done` may overtake.
  void PushDesign(std::string level, events::Design design, Callback<events::Receipt> done = {});
  /// Moves the world to another build, whose manifest the service already holds.
  void Bind(std::string manifest, Callback<events::Receipt> done = {});

  /// Waits for the outcome of every earlier call, for at most `patience`, and stops. It runs the callbacks of all
  /// those calls, and fails if any events are left without a receipt. It leaves no level.
  ///
  /// To close without waiting, Flush first.
  Result<> Close(std::chrono::milliseconds patience);

 private:
  std::shared_ptr<detail::Session> session_;
};

}  // namespace coppice
