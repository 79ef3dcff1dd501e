#include "convert.h"

#include "numbers.h"

namespace coppice::detail {
namespace {

template <class Parts>
void PoseToCoppice(const Space& space, Parts& parts) {
  if (parts.rotation) {
    parts.rotation = space.ToCoppice(*parts.rotation);
  }
  if (parts.scale) {
    parts.scale = space.ToCoppice(*parts.scale);
  }
}

template <class Parts>
void PoseFromCoppice(const Space& space, Parts& parts) {
  if (parts.rotation) {
    parts.rotation = space.FromCoppice(*parts.rotation);
  }
  if (parts.scale) {
    parts.scale = space.FromCoppice(*parts.scale);
  }
}

void PlaceToCoppice(const Space& space, std::optional<Vec3>& place) {
  if (place) {
    place = space.ToCoppice(*place);
  }
}

}  // namespace

Instance ToCoppice(const Space& space, Instance instance) {
  instance.at = space.ToCoppice(instance.at);
  PoseToCoppice(space, instance);
  return instance;
}

Instance FromCoppice(const Space& space, Instance instance) {
  instance.at = space.FromCoppice(instance.at);
  PoseFromCoppice(space, instance);
  return instance;
}

InstanceChange ToCoppice(const Space& space, InstanceChange change) {
  PlaceToCoppice(space, change.to);
  PoseToCoppice(space, change);
  return change;
}

Actor ToCoppice(const Space& space, Actor actor) {
  PlaceToCoppice(space, actor.at);
  PoseToCoppice(space, actor);
  return actor;
}

Actor FromCoppice(const Space& space, Actor actor) {
  if (actor.at) {
    actor.at = space.FromCoppice(*actor.at);
  }
  PoseFromCoppice(space, actor);
  return actor;
}

ActorChange ToCoppice(const Space& space, ActorChange change) {
  PlaceToCoppice(space, change.to);
  PoseToCoppice(space, change);
  return change;
}

events::Instance MessageOf(const Instance& instance) {
  events::Instance message;
  message.at = ListOf(instance.at);
  message.rotation = ListOf(instance.rotation);
  message.scale = ListOf(instance.scale);
  message.custom = instance.custom;
  message.id = instance.id;
  message.animation = instance.animation;
  return message;
}

void Merge(Values& values, const Values& change) {
  for (const auto& [name, value] : change) {
    if (value.IsNull()) {
      values.erase(name);
    } else {
      values[name] = value;
    }
  }
}

}  // namespace coppice::detail
