#include "streaming.h"

#include <algorithm>
#include <map>

#include "traits.h"

namespace coppice::detail {

Membership::Moves Membership::Follow(const events::Event& fact) {
  Moves moves = MovesBy(fact);
  for (const std::string& level : moves.left) {
    levels_.erase(level);
  }
  levels_.insert(moves.entered.begin(), moves.entered.end());
  return moves;
}

Membership::Moves Membership::MovesBy(const events::Event& fact) const {
  const bool is_own = fact.shard == shard_;
  const events::LevelEntered* entry = fact.level_entered();
  const events::ShardEvicted* eviction = fact.shard_evicted();
  if (fact.design_set() != nullptr) {
    return Renamed(fact.design_set()->renames);
  }
  if (entry != nullptr && is_own) {
    return {{fact.level}, {}};
  }
  if ((fact.shard_started() != nullptr && is_own) || (eviction != nullptr && eviction->shard == shard_)) {
    return {{}, {levels_.begin(), levels_.end()}};
  }
  const bool leaves = (entry != nullptr && entry->takeover) || (fact.level_left() != nullptr && is_own);
  if (leaves && levels_.count(fact.level) > 0) {
    return {{}, {fact.level}};
  }
  return {};
}

// Renames apply all at once, and the first for a name counts (U6).
Membership::Moves Membership::Renamed(const std::vector<events::Rename>& renames) const {
  std::map<std::string, std::string> new_names;
  for (const events::Rename& rename : renames) {
    if (rename.of == events::Renamed::level && levels_.count(rename.from) > 0) {
      new_names.emplace(rename.from, rename.to);
    }
  }
  std::set<std::string> entered;
  for (const auto& [from, to] : new_names) {
    entered.insert(to);
  }
  Moves moves{{entered.begin(), entered.end()}, {}};
  for (const auto& [from, to] : new_names) {
    if (entered.count(from) == 0) {
      moves.left.push_back(from);
    }
  }
  return moves;
}

bool Outdates(const events::Event& fact, const std::string& level) {
  const Traits traits = TraitsOf(fact);
  // The notice that ends a move is for watchers that don't follow moves.
  const bool is_notice = fact.records_dropped() != nullptr && fact.records_dropped()->moved;
  if (!traits.reloads || is_notice) {
    return false;
  }
  if (fact.changes_only) {
    return std::binary_search(fact.changes_only->levels.begin(), fact.changes_only->levels.end(), level);
  }
  return !traits.of_level || fact.level == level;
}

Arrivals ArrivalsBy(const events::Event& fact) {
  if (fact.actor_moved() != nullptr) {
    return {fact.actor_moved()->to_level, {fact.actor_moved()->actor}};
  }
  if (fact.actor_restored() != nullptr && fact.actor_restored()->state) {
    return {fact.level, {fact.actor_restored()->state->actor}};
  }
  if (fact.actors_reset() == nullptr) {
    return {};
  }
  // A placed actor's instances have records of their own, which outlive it.
  Arrivals arrivals{fact.level, {}};
  for (const events::UndoneActor& actor : fact.actors_reset()->actors) {
    if (!actor.spawned && (actor.destroyed || !actor.moved_to.empty())) {
      arrivals.actors.push_back(actor.actor);
    }
  }
  return arrivals;
}

}  // namespace coppice::detail
