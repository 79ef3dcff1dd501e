#include "watcher.h"

#include <algorithm>
#include <utility>

#include "pages.h"

namespace coppice::detail {
namespace {

/// How long the service may hold a read that has nothing to tell.
constexpr std::chrono::seconds kLongestHold{20};
/// The most that one request for a state may name.
constexpr std::size_t kActorsPerRequest = 1000;

}  // namespace

void Watcher::Begin(std::optional<std::uint64_t> session) {
  worker_.Post([this, session] {
    membership_.Reset({});
    after_ = session.value_or(0);
    epoch_ = 0;
    loaded_.clear();
    stale_.clear();
    heard_.clear();
    arrivals_.clear();
    Result<> outcome = session ? Result<>() : Seat();
    while (outcome) {
      updates_.AwaitRoom();
      outcome = FollowOnePage();
    }
    updates_.Push({Update::Ended{outcome.error()}});
  });
}

// Begins at the present, with all of the shard's levels stale.
Result<> Watcher::Seat() {
  ShardsRequest request;
  request.shard = shard_;
  const Result<ShardList> list = service_.Ask<ShardList>({"shards"}, events::Encode(request));
  if (!list) {
    return list.error();
  }
  const std::vector<std::string> levels = list->shards.empty() ? std::vector<std::string>() : list->shards[0].levels;
  membership_.Reset(levels);
  after_ = list->seq;
  epoch_ = list->epoch;
  loaded_.clear();
  stale_ = {levels.begin(), levels.end()};

  const std::lock_guard lock(mutex_);
  updates_.Push({Update::Lost{list->seq, levels, true}});
  return TellStaleLevels();
}

Result<> Watcher::FollowOnePage() {
  ReadRequest request;
  request.after = after_;
  request.epoch = epoch_;
  request.shard = shard_;
  request.session = lease_.Session();
  request.wait = kLongestHold.count();
  Result<History> page = service_.Ask<History>({"read", kLongestHold}, events::Encode(request));
  if (!page) {
    // What it has missed is trimmed, or the log has run back, as after a restore from a backup.
    const bool is_astray = page.error().code == codes::kTooOld || page.error().code == codes::kInvalid;
    return is_astray ? Seat() : page.error();
  }
  if (page->restored) {
    return Seat();
  }
  epoch_ = page->epoch;

  std::unique_lock lock(mutex_);
  Result<> outcome;
  for (std::size_t i = 0; outcome && i < page->events.size(); ++i) {
    outcome = Take(std::move(page->events[i]));
  }
  outcome = outcome ? TellArrivals() : outcome;
  TellHeard();
  outcome = outcome ? TellStaleLevels() : outcome;
  after_ = page->through;
  updates_.Push({Update::Passed{after_}});
  lock.unlock();

  const bool may_be_replaced = std::exchange(has_heard_a_start_, false);
  if (outcome && may_be_replaced) {
    // The start may be the client's own, whose receipt is still on its way.
    outcome = sender_.AwaitEarlierCalls();
    outcome = outcome ? lease_.Renew() : outcome;
  }
  return outcome;
}

Result<> Watcher::Take(events::Event event) {
  if (event.batch_id.empty() || event.batch_id != arrivals_batch_) {
    Result<> told = TellArrivals();
    if (!told) {
      return told;
    }
  }
  const std::uint64_t seq = event.seq;
  const Traits traits = TraitsOf(event);
  const Arrivals arrivals = ArrivalsBy(event);
  const bool has_arrivals = !arrivals.actors.empty() && Lacks(arrivals.level, seq);
  const bool is_news = !traits.of_level || Lacks(event.level, seq) || has_arrivals;
  if (has_arrivals && stale_.count(event.level) > 0) {
    // The level that is left would hear of this too, though it lacks what came before. Its state makes that old news.
    TellHeard();
    Result<> told = TellStaleLevels();
    if (!told) {
      return told;
    }
  }
  if (has_arrivals) {
    std::vector<std::string>& due = arrivals_[arrivals.level];
    due.insert(due.end(), arrivals.actors.begin(), arrivals.actors.end());
    arrivals_batch_ = event.batch_id;
  }

  Membership::Moves moves = membership_.Follow(event);
  for (const std::string& level : moves.left) {
    loaded_.erase(level);
    stale_.erase(level);
  }
  stale_.insert(moves.entered.begin(), moves.entered.end());
  for (auto level = loaded_.begin(); traits.reloads && level != loaded_.end(); ++level) {
    if (level->second < seq && Outdates(event, level->first)) {
      stale_.insert(level->first);
    }
  }
  has_heard_a_start_ = has_heard_a_start_ || (event.shard_started() != nullptr && event.shard == shard_);

  if (is_news) {
    heard_.push_back(std::move(event));
  }
  if (!moves.left.empty()) {
    TellHeard();
    updates_.Push({Update::Lost{seq, std::move(moves.left), false}});
  }
  return {};
}

// Says whether the game has a level, and will get no state of it that holds the event at seq.
bool Watcher::Lacks(const std::string& level, std::uint64_t seq) const {
  const auto loaded = loaded_.find(level);
  return loaded != loaded_.end() && loaded->second < seq && stale_.count(level) == 0;
}

void Watcher::TellHeard() {
  if (!heard_.empty()) {
    updates_.Push({Update::Heard{std::exchange(heard_, {})}});
  }
}

Result<> Watcher::TellArrivals() {
  for (const auto& [level, actors] : std::exchange(arrivals_, {})) {
    TellHeard();
    Result<> told = TellActors(level, actors, Snapshot::Scope::kActors, {});
    if (!told) {
      return told;
    }
  }
  return {};
}

Result<> Watcher::TellStaleLevels() {
  if (stale_.empty()) {
    return {};
  }
  const Result<std::uint64_t> seq = TellState({stale_.begin(), stale_.end()}, {}, Snapshot::Scope::kLevels, {});
  if (!seq) {
    return seq.error();
  }
  for (const std::string& level : std::exchange(stale_, {})) {
    loaded_[level] = *seq;
  }
  return {};
}

Result<> Watcher::Refresh(const std::string& level, const std::vector<std::string>& actors, Snapshot::Scope scope,
                          Update::Loaded loaded) {
  const std::lock_guard lock(mutex_);
  if (!actors.empty()) {
    return TellActors(level, actors, scope, std::move(loaded));
  }
  const Result<std::uint64_t> seq = TellState({level}, {}, scope, std::move(loaded));
  return seq ? Result<>() : seq.error();
}

Result<> Watcher::TellActors(const std::string& level, const std::vector<std::string>& actors, Snapshot::Scope scope,
                             Update::Loaded loaded) {
  for (std::size_t from = 0; from < actors.size(); from += kActorsPerRequest) {
    const std::string* first = &actors[from];
    const std::vector<std::string> some(first, first + std::min(kActorsPerRequest, actors.size() - from));
    const Result<std::uint64_t> seq = TellState({level}, some, scope, std::exchange(loaded, {}));
    if (!seq) {
      return seq.error();
    }
  }
  return {};
}

// Returns the state's seq.
Result<std::uint64_t> Watcher::TellState(const std::vector<std::string>& levels, const std::vector<std::string>& actors,
                                         Snapshot::Scope scope, Update::Loaded loaded) {
  events::StateRequest request;
  request.levels = levels;
  request.actors = actors;
  request.without_game_records = scope != Snapshot::Scope::kLevels;
  Result<events::State> state = ReadState(service_, std::move(request));
  if (!state) {
    return state.error();
  }
  const std::uint64_t seq = state->seq;
  loaded.snapshot = std::make_unique<Snapshot>(std::move(*state), scope, levels, actors);
  updates_.Push({std::move(loaded)});
  return seq;
}

}  // namespace coppice::detail
