#pragma once

#include <map>
#include <string>

#include "coppice/actor.h"
#include "snapshot.h"

namespace coppice::detail {

/// How an actor differs from the design, in Coppice's space. The default is a placed actor as designed, and equally a
/// name that no actor has.
struct ActorView {
  static ActorView Of(const SavedActor& saved);

  /// Takes in an event about the actor. Engine state is no part of a view.
  void Fold(const events::Event& event);
  /// The actor is destroyed, or has left the level.
  void End();

  bool IsDefault() const;
  /// Compares what play can change.
  bool HasSameParts(const ActorView& other) const;
  /// Says whether both are spawned, and can be the same object in the game.
  bool IsSameSpawn(const ActorView& other) const;

  /// Also for a placed actor that has moved here.
  bool is_spawned = false;
  /// For a placed actor that is destroyed or away.
  bool is_gone = false;
  /// The hash of what a spawned one brought, if that is known.
  std::string design;
  /// Its name is left out.
  Actor actor;
  /// Those that play has added.
  std::map<std::string, events::ComponentAdded> components;
};

enum class Concern : std::uint8_t { kNone, kActor, kEngineState };

/// What an event is about, if it is about one actor or its engine state.
struct Subject {
  Concern concern = Concern::kNone;
  const std::string* actor = nullptr;
};

Subject SubjectOf(const events::Event& event);

inline bool EndsActor(const events::Event& event) {
  return event.actor_destroyed() != nullptr || event.actor_moved() != nullptr;
}

}  // namespace coppice::detail
