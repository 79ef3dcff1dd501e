#include "sender.h"

#include <utility>

// This file is the sender's opening and its queue. sender_delivery.cpp takes batches from there to the service.
namespace coppice::detail {
namespace {

/// How long a server that neither answers nor refuses may hold up the opening.
constexpr Clock::duration kOpeningPatience = std::chrono::seconds(10);
/// Events go out after this even if the game has stopped ticking.
constexpr Clock::duration kLongestSleep = std::chrono::milliseconds(100);
/// Is kept beyond the buffer's bound for starting, entering and leaving, so that play can't crowd them out.
constexpr std::size_t kPresenceBytes = std::size_t{64} << 10U;

}  // namespace

Sender::Sender(const Options& options, Service& service, Mailbox& mailbox, Lease& lease)
    : options_(options), service_(service), mailbox_(mailbox), lease_(lease) {}

void Sender::Open(Reply<std::monostate> opened) {
  worker_.Post([this, opened = std::move(opened)]() mutable { Run(std::move(opened)); });
}

void Sender::Refuse(const Error& cause) { FinishOpening(cause); }

void Sender::Run(Reply<std::monostate> opened) {
  const Result<> outcome = Connect();
  // The game hears of a failure before it does from the calls that fail with it, and of success once calls are kept.
  if (!outcome) {
    journal_ = Journal();
    mailbox_.PostResult(std::move(opened), outcome);
    FinishOpening(outcome);
    return;
  }
  FinishOpening(outcome);
  mailbox_.PostResult(std::move(opened), outcome);

  for (Batch* batch = NextBatch(); batch != nullptr; batch = NextBatch()) {
    Deliver(*batch);
    const std::lock_guard lock(mutex_);
    buffered_bytes_ -= batch->body.size();
    concluded_ += batch->parts.size();
    spare_.swap(batch->body);
    queue_.pop_front();
    has_progressed_.notify_all();
  }
}

Result<> Sender::Connect() {
  const Result<std::uint64_t> epoch = service_.PresentEpoch({"read", {}, kOpeningPatience, true});
  if (!epoch) {
    return epoch.error();
  }
  Reach(*epoch);
  fences_.design = options_.design;
  return options_.outbox.empty() ? Result<>() : EmptyOutbox();
}

Result<> Sender::EmptyOutbox() {
  const std::string owner = "shard \"" + options_.shard + "\" of world " + options_.world;
  Result<Leftovers> left = journal_.Open(options_.outbox, owner);
  if (!left) {
    return left.error();
  }
  if (!left->batches.empty()) {
    std::unique_lock lock(mutex_);
    epochs_.successors = left->successors;
    lock.unlock();
    fences_ = left->fences;
    is_replaying_ = true;
    for (Batch& batch : left->batches) {
      Deliver(batch);
    }
    is_replaying_ = false;

    // The new run owes nothing to the old one.
    const Result<std::uint64_t> epoch = service_.PresentEpoch();
    if (!epoch) {
      return epoch.error();
    }
    fences_ = {std::nullopt, options_.design};
    lock.lock();
    epochs_ = {*epoch, {}};
  }
  journal_.Finish(0, fences_);
  return {};
}

void Sender::FinishOpening(const Result<>& outcome) {
  const std::lock_guard lock(mutex_);
  is_opening_ = false;
  if (!outcome) {
    refusal_ = Error(outcome.error().code, "the client could not open: " + outcome.error().message);
  }
  bool has_told = false;
  for (Call& call : std::exchange(early_, {})) {
    const Result<> queued = outcome ? Enqueue(call) : *refusal_;
    if (queued) {
      continue;
    }
    ++concluded_;
    buffered_bytes_ -= call.bytes.size();
    abandoned_events_ += queued.error().code == codes::kClosed ? call.count : 0;
    if (!call.is_awaited && !has_told) {
      has_told = true;
      mailbox_.PostError({queued.error().code, "events were not sent: " + queued.error().message});
    }
    if (call.reply) {
      mailbox_.PostResult<events::Receipt>(std::move(call.reply), queued.error());
    }
  }
  has_progressed_.notify_all();
}

Result<> Sender::Add(Call& call) {
  const std::lock_guard lock(mutex_);
  if (refusal_) {
    return *refusal_;
  }
  if (!HasRoomFor(call)) {
    return Error(codes::kBufferFull, std::to_string(buffered_bytes_) +
                                         " bytes of events await the service; send this again in a later frame, or "
                                         "raise Options::buffer_bytes");
  }
  const std::size_t size = call.bytes.size();
  if (is_opening_) {
    early_.push_back(std::move(call));
  } else {
    Result<> queued = Enqueue(call);
    if (!queued) {
      return queued;
    }
  }
  buffered_bytes_ += size;
  ++added_;
  return {};
}

// An empty buffer has room for any call.
bool Sender::HasRoomFor(const Call& call) const {
  const std::size_t bound = options_.buffer_bytes + (call.kind.is_presence ? kPresenceBytes : 0);
  return buffered_bytes_ == 0 || buffered_bytes_ + call.bytes.size() <= bound;
}

Result<> Sender::Enqueue(Call& call) {
  call.kind.epoch = epochs_.Of(call.made_in);
  Result<> kept = journal_.Add(call, epochs_.Current(call.kind.epoch));
  if (!kept) {
    return kept;
  }
  if (queue_.empty() || !queue_.back().Takes(call)) {
    Batch& batch = queue_.emplace_back();
    batch.kind = call.kind;
    batch.body.swap(spare_);
    batch.body.clear();
  }
  queue_.back().Add(call);
  return {};
}

Result<events::Receipt> Sender::Store(const events::Event& event, std::optional<std::uint64_t> made_in) {
  Result<events::Receipt> outcome = ClosedError();
  Call call;
  call.made_in = made_in;
  call.is_awaited = true;
  call.outcome = &outcome;
  Result<> added = call.Add(event);
  added = added ? Add(call) : added;
  while (!added && added.error().code == codes::kBufferFull) {
    added = AwaitEarlierCalls();
    added = added ? Add(call) : added;
  }
  if (!added) {
    return added.error();
  }
  static_cast<void>(AwaitEarlierCalls());
  return outcome;
}

Result<> Sender::AwaitOpening() {
  std::unique_lock lock(mutex_);
  has_progressed_.wait(lock, [this] { return !is_opening_; });
  return refusal_ ? *refusal_ : Result<>();
}

void Sender::Wake() {
  std::unique_lock lock(mutex_);
  const bool is_due = !queue_.empty() && !queue_.front().is_sealed;
  lock.unlock();
  if (is_due) {
    has_work_.notify_one();
  }
}

Result<> Sender::AwaitEarlierCalls() {
  Wake();
  std::unique_lock lock(mutex_);
  has_progressed_.wait(lock, [this, earlier = added_] { return !is_opening_ && concluded_ >= earlier; });
  return refusal_ ? *refusal_ : Result<>();
}

void Sender::Reach(std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  epochs_.Reach(epoch);
}

std::size_t Sender::BufferedBytes() {
  const std::lock_guard lock(mutex_);
  return buffered_bytes_;
}

Batch* Sender::NextBatch() {
  std::unique_lock lock(mutex_);
  while (queue_.empty() && !refusal_) {
    has_work_.wait_for(lock, kLongestSleep);
  }
  if (queue_.empty()) {
    return nullptr;
  }
  queue_.front().is_sealed = true;
  return &queue_.front();
}

Result<> Sender::Stop() {
  {
    const std::lock_guard lock(mutex_);
    refusal_ = ClosedError();
  }
  has_work_.notify_one();
  worker_.Join();
  Result<> closed = journal_.Close();
  if (abandoned_events_ == 0) {
    return closed;
  }
  const char* fate = options_.outbox.empty() ? "and may be lost" : "and the outbox keeps those that it had taken";
  return Error(codes::kClosed,
               std::to_string(std::exchange(abandoned_events_, 0)) + " events have no receipt, " + fate);
}

}  // namespace coppice::detail
