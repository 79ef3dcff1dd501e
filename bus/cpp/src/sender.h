#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>

#include "journal.h"
#include "lease.h"
#include "service.h"

namespace coppice::detail {

/// Buffers calls, and stores their events once and in order.
///
/// One batch is in flight, and calls gather behind it. It goes as soon as the one before is answered, so batches grow
/// with the load. An idle sender waits for Wake, since waking a thread would cost each call more than all else.
class Sender {
 public:
  Sender(const Options& options, Service& service, Mailbox& mailbox, Lease& lease);

  /// Starts the sending thread, which first reaches the service and empties the outbox.
  void Open(Reply<std::monostate> opened);
  /// Makes every call fail, in place of Open.
  void Refuse(const Error& cause);

  /// Never waits for the service. It takes the call's reply over only if it succeeds.
  Result<> Add(Call& call);
  void Wake();

  // These are for the client's own threads, which can wait.
  Result<events::Receipt> Store(const events::Event& event, std::optional<std::uint64_t> made_in);
  Result<> AwaitOpening();
  /// Waits until every call that was added before has its outcome.
  Result<> AwaitEarlierCalls();

  /// Notes that the game has begun to play in a state of that epoch.
  void Reach(std::uint64_t epoch);
  std::size_t BufferedBytes();

  /// Fails what has no receipt, and says how many events those are. The service must be stopped first.
  Result<> Stop();

 private:
  /// Some successive calls of a batch, by their positions in it.
  using Parts = Span;

  void Run(Reply<std::monostate> opened);
  Result<> Connect();
  Result<> EmptyOutbox();
  /// Admits the calls that were made while the client was opening, or fails them.
  void FinishOpening(const Result<>& outcome);

  /// These two need the lock.
  bool HasRoomFor(const Call& call) const;
  Result<> Enqueue(Call& call);

  /// Seals the oldest batch, and returns null once the sender is stopped and has none.
  Batch* NextBatch();
  void Deliver(Batch& batch);
  Result<events::Receipt> Commit(Batch& batch, Parts parts);
  events::Batch HeadFor(const Batch& batch, std::uint64_t epoch);
  void Learn(const Batch& batch, std::uint64_t sent_epoch, events::Receipt& receipt);
  void Conclude(Batch& batch, Parts parts, const Result<events::Receipt>& outcome);
  void ReportMistakes(const Batch& batch, Parts parts, const events::Receipt& receipt);
  void ReportLostAuthority(const Batch& batch, Parts parts, const events::Receipt& receipt);

  const Options& options_;
  Service& service_;
  Mailbox& mailbox_;
  Lease& lease_;

  // Only the sending thread uses these, but for Journal::Add.
  Journal journal_;
  Fences fences_;
  std::random_device entropy_;
  bool is_replaying_ = false;
  std::size_t abandoned_events_ = 0;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  bool is_opening_ = true;
  /// Why no more calls are taken.
  std::optional<Error> refusal_;
  /// The calls that came while the client was opening.
  std::deque<Call> early_;
  /// The oldest is first, and only that can be in flight.
  std::deque<Batch> queue_;
  /// A finished batch's body, for the next.
  std::string spare_;
  std::size_t buffered_bytes_ = 0;
  /// These count calls.
  std::uint64_t added_ = 0;
  std::uint64_t concluded_ = 0;
  Epochs epochs_;

  Worker worker_;
};

}  // namespace coppice::detail
