#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "coppice/events.h"

namespace coppice::detail {

/// What a state says of one actor.
struct SavedActor {
  std::string name;
  /// Is null if the actor itself is as designed, or absent.
  const events::ActorState* state = nullptr;
  /// A component has an entry for each of its meshes.
  std::map<std::string_view, std::vector<const events::ComponentState*>> components;
};

struct SavedLevel {
  /// Returns an empty one for an actor of which the state says nothing.
  const SavedActor& ActorNamed(const std::string& name) const;

  const events::LevelState* state = nullptr;
  std::map<std::string, SavedActor> actors;
  /// All of those, each after its parent.
  std::vector<const SavedActor*> order;
};

/// A state, indexed on the thread that read it.
class Snapshot {
 public:
  enum class Scope : std::uint8_t {
    kLevels,
    /// Only some actors, with their lists.
    kActors,
    /// Only those of their lists whose trackers have asked for a state.
    kTrackers,
  };

  /// It has an entry for each of the levels and the actors that were asked for, even if they are as designed.
  Snapshot(events::State state, Scope scope, const std::vector<std::string>& levels,
           const std::vector<std::string>& actors);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() = default;

  const events::State& State() const { return state_; }
  Scope Covers() const { return scope_; }
  const std::vector<SavedLevel>& Levels() const { return levels_; }

 private:
  events::State state_;
  Scope scope_;
  std::vector<SavedLevel> levels_;
};

}  // namespace coppice::detail
