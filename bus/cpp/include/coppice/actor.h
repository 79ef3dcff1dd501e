#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coppice/instance.h"

namespace coppice {

/// An actor, in the game's space. Where the client tells of a placed one, a part that is absent is as designed.
struct Actor {
  std::string name{};
  /// The client leaves this empty for a placed actor in its own level, which the game makes as its design says.
  std::string class_name{};
  std::optional<Vec3> at{};
  std::optional<Quat> rotation{};
  std::optional<Scale> scale{};
  Values values{};
  /// The player who holds it.
  std::string held_by{};
  /// Empty for none.
  std::optional<std::string> parent{};
  std::vector<std::string> tags{};
  std::vector<std::string> base_classes{};
  /// Set by the client, for a placed actor that has moved here: the level whose design has it.
  std::string home{};
};

/// The parts of an actor that have changed, in the game's space.
struct ActorChange {
  std::optional<Vec3> to{};
  std::optional<Quat> rotation{};
  std::optional<Scale> scale{};
  /// Null puts one back as designed.
  Values values{};
  /// For these two, empty is none.
  std::optional<std::string> held_by{};
  std::optional<std::string> parent{};
};

}  // namespace coppice
