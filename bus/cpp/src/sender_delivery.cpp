#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "sender.h"
#include "ulid.h"

namespace coppice::detail {
namespace {

/// How long the service may hold the receipt of a batch that asks it to settle.
constexpr Clock::duration kLongestSettling = std::chrono::seconds(2);

/// A sound game meets these in a race or by the world's rules. NotAuthority is told as PutOut.
constexpr std::array kUsualIssues{codes::kActorExists,         codes::kActorNotFound,   codes::kAlreadyRemoved,
                                  codes::kAreaNotFound,        codes::kAutosaveStopped, codes::kAutosaveTooSoon,
                                  codes::kAutosaveExcludedMap, codes::kBlockNotFound,   codes::kComponentExists,
                                  codes::kComponentNotFound,   codes::kInsufficient,    codes::kNameTaken,
                                  codes::kNotAuthority,        codes::kNotInLevel,      codes::kSaveBlocked,
                                  codes::kTriggerNotFound,     codes::kUidExists,       codes::kUnexpected};

bool IsMistake(const events::Issue& issue) {
  const bool is_stored = issue.applied.value_or(false);
  if (issue.code == codes::kInstancesNotMatched) {
    return is_stored;  // The design lacks the instance. Otherwise an added one has gone.
  }
  return !is_stored && std::find(kUsualIssues.begin(), kUsualIssues.end(), issue.code) == kUsualIssues.end();
}

bool IsOutcomeUnknown(const Error& error) { return error.code == codes::kClosed || error.code == codes::kOutboxFailed; }

}  // namespace

// If the service refuses a request for one event, the calls before and after that one's go on without it. The
// stretches that are still to be settled are on a stack, with the earliest on top.
void Sender::Deliver(Batch& batch) {
  struct Stretch {
    Parts parts;
    /// Is set for a call that was refused already, with an index that counts within that call.
    std::optional<Error> refusal;
  };
  std::vector<Stretch> stack{{{0, static_cast<std::uint32_t>(batch.parts.size())}, std::nullopt}};
  while (!stack.empty()) {
    const Stretch stretch = std::move(stack.back());
    const Parts parts = stretch.parts;
    stack.pop_back();
    if (parts.from == parts.to) {
      continue;
    }
    if (stretch.refusal) {
      Conclude(batch, parts, *stretch.refusal);
      continue;
    }
    const Result<events::Receipt> outcome = Commit(batch, parts);
    std::uint32_t culprit = parts.to;
    std::uint32_t event = 0;
    if (!outcome && outcome.error().index) {
      event = batch.parts[parts.from].events.from + *outcome.error().index;
      culprit = batch.PartWith(event);
    }
    if (culprit >= parts.to) {
      Conclude(batch, parts, outcome);
      continue;
    }
    Error refusal = outcome.error();
    refusal.index = event - batch.parts[culprit].events.from;
    stack.push_back({{culprit + 1, parts.to}, std::nullopt});
    stack.push_back({{culprit, culprit + 1}, std::move(refusal)});
    stack.push_back({{parts.from, culprit}, std::nullopt});
  }
}

Result<events::Receipt> Sender::Commit(Batch& batch, Parts parts) {
  std::unique_lock lock(mutex_);
  std::uint64_t epoch = epochs_.Current(batch.kind.epoch);
  const bool is_stopped = refusal_.has_value();
  lock.unlock();
  if (is_stopped) {
    return ClosedError();
  }

  const std::string_view body = batch.Bytes(parts);
  for (;;) {
    const events::Batch head = batch.sent_head ? *batch.sent_head : HeadFor(batch, epoch);
    batch.sent_head.reset();
    std::string request = events::Encode(head);
    const Result<> noted = journal_.Begin(parts.to - parts.from, request);
    if (!noted) {
      return noted.error();
    }
    // Protobuf messages merge when their bytes are joined.
    request.append(body);
    const Asking asking{batch.kind.verb == Verb::kControl ? "control" : "append",
                        head.settle ? kLongestSettling : Clock::duration{}};
    Result<events::Receipt> receipt = service_.Ask<events::Receipt>(asking, request);
    if (receipt) {
      Learn(batch, head.epoch.value_or(0), *receipt);
    }
    if (receipt || !batch.kind.is_presence || receipt.error().code != codes::kStaleEpoch) {
      return receipt;
    }
    const Result<std::uint64_t> present = service_.PresentEpoch();
    if (!present) {
      return present.error();
    }
    epoch = *present;
  }
}

events::Batch Sender::HeadFor(const Batch& batch, std::uint64_t epoch) {
  events::Batch head;
  head.id = NewUlid(entropy_);
  head.shard = options_.shard;
  head.session = fences_.session;
  head.settle = options_.settle && batch.effects.has_clock;
  head.atomic = batch.kind.is_atomic;
  if (epoch != 0) {
    head.epoch = epoch;
  }
  if (!batch.kind.is_for_any_build) {
    head.design = fences_.design;
  }
  return head;
}

// Takes from a receipt what later batches must carry.
void Sender::Learn(const Batch& batch, std::uint64_t sent_epoch, events::Receipt& receipt) {
  for (events::Issue& issue : receipt.issues) {
    std::sort(issue.indexes.begin(), issue.indexes.end());
  }
  if (receipt.session != 0) {
    fences_.session = receipt.session;
  }
  if (receipt.session != 0 && !is_replaying_) {
    lease_.Begin(receipt.session, batch.effects.lease.value_or(0));
  }
  if (!fences_.design.empty() && !receipt.design.empty()) {
    fences_.design = receipt.design;
  }
  const std::lock_guard lock(mutex_);
  // The batch passed the fence, so only its own events can have begun another epoch.
  const bool began_epoch = receipt.epoch > sent_epoch;
  if (began_epoch) {
    epochs_.successors[sent_epoch] = receipt.epoch;
    journal_.Follow(sent_epoch, receipt.epoch);
  }
  if (began_epoch || batch.effects.enters) {
    epochs_.Reach(receipt.epoch);
  }
}

void Sender::Conclude(Batch& batch, Parts parts, const Result<events::Receipt>& outcome) {
  const std::uint32_t first = batch.parts[parts.from].events.from;
  if (!outcome && IsOutcomeUnknown(outcome.error())) {
    journal_.Halt(outcome.error());
    abandoned_events_ += batch.parts[parts.to - 1].events.to - first;
  }
  journal_.Finish(parts.to - parts.from, fences_);

  std::uint32_t unawaited = 0;
  for (std::uint32_t i = parts.from; i < parts.to; ++i) {
    Batch::Part& part = batch.parts[i];
    const Span own{part.events.from - first, part.events.to - first};
    unawaited += part.is_awaited ? 0 : own.to - own.from;
    if (part.reply) {
      mailbox_.PostResult<events::Receipt>(std::move(part.reply), outcome ? ShareOf(*outcome, own) : outcome);
    } else if (part.outcome != nullptr) {
      *part.outcome = outcome ? ShareOf(*outcome, own) : outcome;
    }
  }
  if (outcome) {
    ReportLostAuthority(batch, parts, *outcome);
    ReportMistakes(batch, parts, *outcome);
  } else if (unawaited > 0) {
    Error error = outcome.error();
    error.message = "sending " + std::to_string(unawaited) + " events: " + error.message;
    mailbox_.PostError(std::move(error));
  }
}

// Where nobody waits for the receipt, nothing else would tell the game that its play isn't being kept.
void Sender::ReportMistakes(const Batch& batch, Parts parts, const events::Receipt& receipt) {
  const auto is_unawaited = [&batch, first = batch.parts[parts.from].events.from](std::uint32_t index) {
    const std::uint32_t part = batch.PartWith(first + index);
    return part < batch.parts.size() && !batch.parts[part].is_awaited;
  };
  for (const events::Issue& issue : receipt.issues) {
    if (IsMistake(issue) && std::any_of(issue.indexes.begin(), issue.indexes.end(), is_unawaited)) {
      mailbox_.PostError({issue.code, issue.message});
    }
  }
}

void Sender::ReportLostAuthority(const Batch& batch, Parts parts, const events::Receipt& receipt) {
  std::optional<events::Batch> sent;
  std::set<std::string> levels;
  for (const events::Issue& issue : receipt.issues) {
    if (issue.code != codes::kNotAuthority) {
      continue;
    }
    if (!sent) {
      sent = events::Decode<events::Batch>(batch.Bytes(parts));
    }
    for (const std::uint32_t index : issue.indexes) {
      const std::uint32_t part = batch.PartWith(batch.parts[parts.from].events.from + index);
      if (sent && index < sent->events.size() && !batch.parts[part].is_awaited) {
        levels.insert(sent->events[index].level);
      }
    }
  }
  for (const std::string& level : levels) {
    mailbox_.PostError(
        {codes::kPutOut, "events were left out: the shard was put out of " + level + "; stop play there"});
  }
}

}  // namespace coppice::detail
