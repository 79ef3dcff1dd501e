#include "snapshot.h"

#include <set>
#include <utility>

namespace coppice::detail {
namespace {

SavedActor& EntryFor(SavedLevel& level, const std::string& actor) {
  SavedActor& entry = level.actors[actor];
  entry.name = actor;
  return entry;
}

const SavedActor* ParentOf(const SavedLevel& level, const SavedActor& actor) {
  if (actor.state == nullptr || !actor.state->parent) {
    return nullptr;
  }
  const auto parent = level.actors.find(*actor.state->parent);
  return parent == level.actors.end() ? nullptr : &parent->second;
}

void OrderParentsFirst(SavedLevel& level) {
  std::set<const SavedActor*> seen;
  for (const auto& entry : level.actors) {
    std::vector<const SavedActor*> line;
    for (const SavedActor* actor = &entry.second; actor != nullptr && seen.count(actor) == 0;
         actor = ParentOf(level, *actor)) {
      seen.insert(actor);
      line.push_back(actor);
    }
    level.order.insert(level.order.end(), line.rbegin(), line.rend());
  }
}

void IndexLevel(SavedLevel& level, const std::vector<std::string>& actors) {
  for (const std::string& actor : actors) {
    EntryFor(level, actor);
  }
  for (const events::ActorState& actor : level.state->actors) {
    if (!actor.unmatched) {
      EntryFor(level, actor.actor).state = &actor;
    }
  }
  for (const events::ComponentState& component : level.state->components) {
    EntryFor(level, component.actor).components[component.component].push_back(&component);
  }
  OrderParentsFirst(level);
}

}  // namespace

const SavedActor& SavedLevel::ActorNamed(const std::string& name) const {
  static const SavedActor kAsDesigned;
  const auto found = actors.find(name);
  return found == actors.end() ? kAsDesigned : found->second;
}

Snapshot::Snapshot(events::State state, Scope scope, const std::vector<std::string>& levels,
                   const std::vector<std::string>& actors)
    : state_(std::move(state)), scope_(scope) {
  std::set<std::string> unlisted(levels.begin(), levels.end());
  for (const events::LevelState& level : state_.levels) {
    unlisted.erase(level.level);
  }
  for (const std::string& level : unlisted) {
    state_.levels.emplace_back().level = level;
  }
  levels_.resize(state_.levels.size());
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    levels_[i].state = &state_.levels[i];
    IndexLevel(levels_[i], actors);
  }
}

}  // namespace coppice::detail
