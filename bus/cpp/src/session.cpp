#include "session.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "checks.h"

namespace coppice::detail {
namespace {

/// A prediction, and the position in its call of the event that it is about.
using PlacedPrediction = std::pair<std::uint32_t, std::shared_ptr<Prediction>>;

bool HasIssueAt(const events::Receipt& receipt, std::uint32_t index) {
  return std::any_of(receipt.issues.begin(), receipt.issues.end(), [index](const events::Issue& issue) {
    return std::binary_search(issue.indexes.begin(), issue.indexes.end(), index);
  });
}

void TellVisits(const std::vector<PlacedPrediction>& predictions, const Result<events::Receipt>& outcome) {
  for (const auto& [index, prediction] : predictions) {
    const std::shared_ptr<Visit> visit = prediction->visit.lock();
    if (visit) {
      visit->NoteOutcome(*prediction, outcome ? outcome->seq : 0, !outcome || HasIssueAt(*outcome, index));
    }
  }
}

}  // namespace

Session::Session(Options options, const std::shared_ptr<Transport>& transport, Callback<> opened)
    : options_(std::move(options)),
      mailbox_(options_.on_error),
      service_(options_, transport, mailbox_),
      lease_(options_.shard, service_, mailbox_),
      sender_(options_, service_, mailbox_, lease_),
      watcher_(options_.shard, service_, sender_, lease_, updates_),
      follower_(options_, mailbox_, sender_, watcher_, updates_, errands_) {
  const Result<> checked = transport ? CheckOptions(options_) : Error(codes::kInvalid, "the transport is null");
  if (checked) {
    sender_.Open(ReplyTo(std::move(opened)));
  } else {
    mailbox_.PostResult(ReplyTo(std::move(opened)), checked);
    sender_.Refuse(checked.error());
  }
}

// A game that wants to know what is left without a receipt calls Close.
Session::~Session() { static_cast<void>(Stop()); }

// It stops while there is time for a step as long as its longest so far, and a sixteenth of the budget besides.
bool Session::Tick(std::chrono::microseconds budget) {
  if (is_ticking_) {
    return false;
  }
  is_ticking_ = true;
  const Clock::time_point start = Clock::now();
  WakeSender();
  Clock::time_point now = Clock::now();
  Clock::duration longest{};
  Progress progress = Progress::kMore;
  for (bool has_time = true; has_time && progress == Progress::kMore;) {
    progress = Step();
    const Clock::time_point before = std::exchange(now, Clock::now());
    longest = std::max(longest, now - before);
    has_time = std::chrono::duration_cast<std::chrono::microseconds>(now - start + longest) < budget - budget / 16;
  }
  WakeSender();
  is_ticking_ = false;
  return progress == Progress::kMore;
}

// Receipts and errors take turns with the watch, so that neither holds up the other.
Progress Session::Step() {
  const bool had_mail = mailbox_.RunOne();
  const Progress progress = follower_.Step();
  return had_mail ? Progress::kMore : progress;
}

void Session::WakeSender() {
  if (has_unsent_calls_) {
    has_unsent_calls_ = false;
    sender_.Wake();
  }
}

void Session::Start(events::ShardStarted run, Callback<events::Receipt> done) {
  events::Event event;
  event.mutable_shard_started() = run;
  SendOrTell(std::move(event), [this, done = std::move(done)](const Result<events::Receipt>& receipt) {
    if (receipt) {
      follower_.Watch(receipt->session);
    }
    if (done) {
      done(receipt);
    } else if (!receipt) {
      mailbox_.PostError({receipt.error().code, "starting the run: " + receipt.error().message});
    }
  });
}

std::shared_ptr<Visit> Session::Enter(const std::string& level, LevelListener& listener, events::LevelEntered entry) {
  std::shared_ptr<Visit> visit = follower_.BeginVisit(level, listener);
  events::Event event;
  event.level = level;
  event.mutable_level_entered() = std::move(entry);
  SendOrTell(std::move(event), [this, weak = std::weak_ptr(visit)](const Result<events::Receipt>& receipt) {
    const std::shared_ptr<Visit> entered = weak.lock();
    if (entered && receipt) {
      entered->NoteEntry(receipt->seq);
      follower_.Watch(std::nullopt);
    } else if (entered) {
      entered->Lose({receipt.error().code, "entering " + entered->LevelName() + ": " + receipt.error().message});
    }
  });
  return visit;
}

void Session::SendOrTell(const Report& report, Callback<events::Receipt> done) {
  const Result<> sent = Send(&report, 1, false, done);
  if (!sent) {
    mailbox_.PostResult<events::Receipt>(ReplyTo(std::move(done)), sent.error());
  }
}

Result<> Session::Send(const Report* reports, std::size_t count, bool is_atomic, Callback<events::Receipt> done) {
  std::vector<PlacedPrediction> predictions;
  for (std::size_t i = 0; i < count; ++i) {
    if (reports[i].prediction_) {
      predictions.emplace_back(static_cast<std::uint32_t>(i), reports[i].prediction_);
    }
  }
  Call call;
  call.kind.is_atomic = is_atomic;
  call.is_awaited = done != nullptr;
  if (!predictions.empty()) {
    done = [predictions, done = std::move(done)](const Result<events::Receipt>& outcome) {
      TellVisits(predictions, outcome);
      if (done) {
        done(outcome);
      }
    };
  }
  call.reply = ReplyTo(std::move(done));

  call.bytes.swap(scratch_);
  call.bytes.clear();
  Result<> buffered = Buffer(reports, count, call);
  scratch_.swap(call.bytes);
  has_unsent_calls_ = true;

  if (!buffered && buffered.error().code != codes::kBufferFull) {
    TellVisits(predictions, buffered.error());
  }
  for (const auto& [index, prediction] : predictions) {
    const std::shared_ptr<Visit> visit = prediction->visit.lock();
    if (buffered && visit && visit->IsActive()) {
      visit->NoteSending(*prediction, reports[index].event());
    }
  }
  return buffered;
}

Result<> Session::Buffer(const Report* reports, std::size_t count, Call& call) {
  if (is_closed_) {
    return ClosedError();
  }
  if (count == 0) {
    return Error(codes::kInvalid, "no events were given");
  }
  for (std::size_t i = 0; i < count; ++i) {
    const Report& report = reports[i];
    Result<> added = report.error_ ? *report.error_ : call.Add(report.event());
    if (!added) {
      return added;
    }
    const std::optional<std::uint64_t> epoch = EpochOf(report);
    if (epoch) {
      call.made_in = std::min(*epoch, call.made_in.value_or(*epoch));
    }
  }
  return sender_.Add(call);
}

std::optional<std::uint64_t> Session::EpochOf(const Report& report) const {
  if (report.made_in_) {
    return report.made_in_;
  }
  const Visit* visit = follower_.VisitTo(report.event().level);
  return visit == nullptr ? std::nullopt : visit->Epoch();
}

Result<> Session::Close(std::chrono::milliseconds patience) {
  if (is_closed_) {
    return {};
  }
  std::mutex mutex;
  std::condition_variable changed;
  bool is_flushed = false;
  errands_.Post([&] {
    static_cast<void>(sender_.AwaitEarlierCalls());
    const std::lock_guard lock(mutex);
    is_flushed = true;
    changed.notify_one();
  });
  std::unique_lock lock(mutex);
  changed.wait_for(lock, patience, [&is_flushed] { return is_flushed; });
  lock.unlock();

  Result<> outcome = Stop();
  for (bool has_more = true; has_more;) {
    has_more = Tick(std::chrono::seconds(1));
  }
  return outcome;
}

// Each thread may be waiting for the service or for the sender, so those stop first.
Result<> Session::Stop() {
  is_closed_ = true;
  service_.Stop();
  updates_.Stop();
  Result<> outcome = sender_.Stop();
  errands_.Join();
  watcher_.Stop();
  lease_.Stop();
  follower_.Stop();
  return outcome;
}

}  // namespace coppice::detail
