#include "batch.h"

#include <algorithm>
#include <utility>

#include "checks.h"

namespace coppice::detail {
namespace {

/// The number of Batch.events.
constexpr std::uint32_t kEventsField = 3;

Error Blaming(Error error, std::uint32_t index) {
  error.index = index;
  return error;
}

void Classify(Call& call, const events::Event& event) {
  switch (event.body_case()) {
    case events::Event::BodyCase::level_entered:
      call.effects.enters = true;
      break;
    case events::Event::BodyCase::shard_started:
      call.effects.lease = event.shard_started()->lease;
      break;
    case events::Event::BodyCase::level_left:
      break;
    case events::Event::BodyCase::design_set:
      call.sets_design = true;
      call.kind.is_presence = false;
      break;
    default:
      call.kind.is_presence = false;
  }
  call.kind.is_for_any_build = call.sets_design || (call.kind.is_presence && !call.effects.enters);
}

}  // namespace

bool BatchKind::operator==(const BatchKind& other) const {
  return verb == other.verb && epoch == other.epoch && is_presence == other.is_presence &&
         is_for_any_build == other.is_for_any_build && is_atomic == other.is_atomic;
}

Result<> Call::Add(const events::Event& event) {
  const Result<> checked = CheckEvent(event);
  if (!checked) {
    return Blaming(checked.error(), count);
  }
  const Traits traits = TraitsOf(event);
  if (count > 0 && traits.verb != kind.verb) {
    const std::string name = traits.name;
    return Blaming({codes::kInvalid, name + " goes by another verb than the call's first event; send them apart"},
                   count);
  }
  kind.verb = traits.verb;
  effects.has_clock = effects.has_clock || traits.clock;
  Classify(*this, event);
  Writer(bytes).Always(kEventsField, event);
  ++count;
  if (count > limits::kMaxBatchEvents || bytes.size() > kMaxBodyBytes) {
    return Error(codes::kTooLarge, "these events are more than can commit together; give a call at most " +
                                       std::to_string(limits::kMaxBatchEvents) + " of them, in " +
                                       std::to_string(kMaxBodyBytes) + " bytes");
  }
  return {};
}

// A start joins no batch, so an entry's receipt has a lower seq than any start that ends the visit.
bool Batch::Takes(const Call& call) const {
  return !is_sealed && kind == call.kind && !kind.is_atomic && !call.effects.lease &&
         Count() + call.count <= limits::kMaxBatchEvents && body.size() + call.bytes.size() <= kMaxBodyBytes;
}

void Batch::Add(Call& call) {
  const auto size = static_cast<std::uint32_t>(body.size());
  const Span events{Count(), Count() + call.count};
  const Span bytes{size, size + static_cast<std::uint32_t>(call.bytes.size())};
  parts.push_back({events, bytes, std::move(call.reply), call.outcome, call.is_awaited});
  body.append(call.bytes);
  effects.has_clock = effects.has_clock || call.effects.has_clock;
  effects.enters = effects.enters || call.effects.enters;
  if (call.effects.lease) {
    effects.lease = call.effects.lease;
  }
}

std::uint32_t Batch::PartWith(std::uint32_t event) const {
  const auto ends_before = [event](const Part& part) { return part.events.to <= event; };
  return static_cast<std::uint32_t>(std::partition_point(parts.begin(), parts.end(), ends_before) - parts.begin());
}

std::string_view Batch::Bytes(Span some) const {
  const std::uint32_t from = parts[some.from].bytes.from;
  return std::string_view(body).substr(from, parts[some.to - 1].bytes.to - from);
}

events::Receipt ShareOf(const events::Receipt& whole, Span own) {
  events::Receipt share;
  share.seq = whole.seq;
  share.epoch = whole.epoch;
  share.play_time = whole.play_time;
  share.game_time = whole.game_time;
  share.real_time = whole.real_time;
  share.session = whole.session;
  share.design = whole.design;
  share.map = whole.map;

  for (const events::Issue& issue : whole.issues) {
    const auto first = std::lower_bound(issue.indexes.begin(), issue.indexes.end(), own.from);
    const auto last = std::lower_bound(first, issue.indexes.end(), own.to);
    if (first == last && !issue.indexes.empty()) {
      continue;
    }
    events::Issue& part = share.issues.emplace_back();
    part.code = issue.code;
    part.applied = issue.applied;
    part.message = issue.message;
    for (auto index = first; index != last; ++index) {
      part.indexes.push_back(*index - own.from);
    }
  }

  const auto is_earlier = [own](const events::TriggerResult& result) { return result.index < own.from; };
  auto result = std::partition_point(whole.triggers.begin(), whole.triggers.end(), is_earlier);
  for (; result != whole.triggers.end() && result->index < own.to; ++result) {
    share.triggers.emplace_back(*result).index -= own.from;
  }
  return share;
}

}  // namespace coppice::detail
