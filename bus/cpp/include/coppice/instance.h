#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coppice/events.h"
#include "coppice/space.h"

namespace coppice {

/// Named numbers, texts and booleans, such as the wood that is left in a tree.
using Values = events::Map<events::Value>;

/// One entry of an engine's list, in the game's space. A part that is absent is the engine's default.
struct Instance {
  /// In the world, and not relative to its actor.
  Vec3 at{};
  std::optional<Quat> rotation{};
  std::optional<Scale> scale{};
  std::vector<float> custom{};
  /// These two are for skinned instances only.
  std::optional<std::int32_t> id{};
  std::optional<std::int32_t> animation{};
  /// A design has none.
  Values values{};
};

/// The parts of an instance that have changed, in the game's space.
struct InstanceChange {
  std::optional<Vec3> to{};
  std::optional<Quat> rotation{};
  std::optional<Scale> scale{};
  /// All of the custom values, if any of them has changed.
  std::vector<float> custom{};
  std::optional<std::int32_t> animation{};
  /// Null deletes one.
  Values values{};
};

/// An instanced-mesh component as it is designed. The same one serves to push a design and to track the component.
struct Component {
  std::string actor{};
  std::string name{};
  /// Only a design needs the mesh and the kind.
  std::string mesh{};
  /// In the order of the engine's list.
  std::vector<Instance> instances{};
  events::ComponentKind kind{};
};

}  // namespace coppice
