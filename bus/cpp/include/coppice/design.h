#pragma once

#include <cstddef>
#include <string>

#include "coppice/actor.h"

namespace coppice {

/// Makes a level's design from the engine's own lists, for Client::PushDesign. All that it takes is in the game's
/// space. The same content in the same order gives the hash that `coppice design push` does.
///
/// It needs no client, and may be used on any one thread.
class DesignBuilder {
 public:
  explicit DesignBuilder(Space space = {}) : space_(space) {}

  /// Returns the design's actor, for what else it may have, such as targets. That is valid until the next call.
  events::Actor& AddActor(const Actor& actor);
  /// Also adds the component's actor, if the design lacks it.
  events::Component& AddComponent(const Component& component);
  void AddArea(events::Area area);
  void AddTrigger(events::Trigger trigger);
  /// Says which part of the world a streamed cell covers, by two opposite corners.
  void SetBounds(const Vec3& corner, const Vec3& opposite);

  /// Leaves the builder empty.
  events::Design Build();

 private:
  events::Actor& ActorNamed(const std::string& name);

  Space space_;
  events::Design design_;
  events::Map<std::size_t> positions_;
};

}  // namespace coppice
