#include "coppice/design.h"

#include <algorithm>
#include <utility>

#include "convert.h"
#include "numbers.h"

namespace coppice {
namespace {

// Lists of the wrong length stay as they are, for the service to refuse.

void ConvertPoints(const Space& space, std::vector<double>& points) {
  for (std::size_t i = 0; i + 3 <= points.size(); i += 3) {
    const Vec3 place = space.ToCoppice(Vec3{points[i], points[i + 1], points[i + 2]});
    points[i] = place.x;
    points[i + 1] = place.y;
    points[i + 2] = place.z;
  }
}

void ConvertRotation(const Space& space, std::vector<double>& q) {
  if (q.size() == 4) {
    const std::array<double, 4> turned = detail::RotationToCoppice(space, {q[0], q[1], q[2], q[3]});
    q.assign(turned.begin(), turned.end());
  }
}

void ConvertBox(const Space& space, events::Box& box) {
  ConvertPoints(space, box.center);
  ConvertRotation(space, box.rotation);
  if (box.extent.size() == 3) {
    const std::array<double, 3> extent = detail::ExtentToCoppice(space, {box.extent[0], box.extent[1], box.extent[2]});
    box.extent.assign(extent.begin(), extent.end());
  }
}

void ConvertShape(const Space& space, events::Shape& shape) {
  switch (shape.kind_case()) {
    case events::Shape::KindCase::sphere: {
      events::Sphere& sphere = shape.mutable_sphere();
      ConvertPoints(space, sphere.center);
      sphere.radius = space.ToCoppice(sphere.radius);
      break;
    }
    case events::Shape::KindCase::capsule: {
      events::Capsule& capsule = shape.mutable_capsule();
      ConvertPoints(space, capsule.center);
      ConvertRotation(space, capsule.rotation);
      capsule.radius = space.ToCoppice(capsule.radius);
      capsule.half_height = space.ToCoppice(capsule.half_height);
      break;
    }
    case events::Shape::KindCase::box:
      ConvertBox(space, shape.mutable_box());
      break;
    case events::Shape::KindCase::other:
      ConvertBox(space, shape.mutable_other());
      break;
    case events::Shape::KindCase::hull:
      ConvertPoints(space, shape.mutable_hull().points);
      break;
    case events::Shape::KindCase::not_set:
      break;
  }
}

}  // namespace

events::Actor& DesignBuilder::AddActor(const Actor& actor) {
  Actor converted = detail::ToCoppice(space_, actor);
  events::Actor& added = ActorNamed(actor.name);
  added.class_ = std::move(converted.class_name);
  added.base_classes = std::move(converted.base_classes);
  added.tags = std::move(converted.tags);
  added.at = detail::ListOf(converted.at);
  added.rotation = detail::ListOf(converted.rotation);
  added.scale = detail::ListOf(converted.scale);
  added.values = std::move(converted.values);
  added.parent = converted.parent.value_or("");
  return added;
}

events::Component& DesignBuilder::AddComponent(const Component& component) {
  events::Component& added = ActorNamed(component.actor).components.emplace_back();
  added.name = component.name;
  added.mesh = component.mesh;
  added.kind = component.kind;
  added.instances.reserve(component.instances.size());
  for (const Instance& instance : component.instances) {
    added.instances.push_back(detail::MessageOf(detail::ToCoppice(space_, instance)));
  }
  return added;
}

void DesignBuilder::AddArea(events::Area area) {
  for (events::Shape& shape : area.shapes) {
    ConvertShape(space_, shape);
  }
  design_.areas.push_back(std::move(area));
}

void DesignBuilder::AddTrigger(events::Trigger trigger) {
  for (events::Shape& shape : trigger.shapes) {
    ConvertShape(space_, shape);
  }
  if (trigger.radius) {
    trigger.radius = space_.ToCoppice(*trigger.radius);
  }
  design_.triggers.push_back(std::move(trigger));
}

void DesignBuilder::SetBounds(const Vec3& corner, const Vec3& opposite) {
  const Vec3 a = space_.ToCoppice(corner);
  const Vec3 b = space_.ToCoppice(opposite);
  events::Bounds& bounds = design_.bounds.emplace();
  bounds.min_ = {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
  bounds.max_ = {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)};
}

events::Design DesignBuilder::Build() {
  positions_.clear();
  return std::exchange(design_, {});
}

events::Actor& DesignBuilder::ActorNamed(const std::string& name) {
  const auto [position, is_new] = positions_.try_emplace(name, design_.actors.size());
  if (is_new) {
    design_.actors.emplace_back().name = name;
  }
  return design_.actors[position->second];
}

}  // namespace coppice
