#include "actor_view.h"

#include <tuple>

#include "convert.h"
#include "numbers.h"

namespace coppice::detail {
namespace {

/// Takes an ActorState or an ActorSpawned.
template <class Message>
Actor ActorIn(const Message& message) {
  Actor actor;
  actor.class_name = message.class_;
  actor.base_classes = message.base_classes;
  actor.tags = message.tags;
  actor.at = PlaceIn(message.at);
  actor.rotation = RotationIn(message.rotation);
  actor.scale = ScaleIn(message.scale);
  actor.held_by = message.held_by;
  Merge(actor.values, message.values);
  return actor;
}

template <class T>
void SetIfGiven(std::optional<T>& part, const std::optional<T>& given) {
  if (given) {
    part = given;
  }
}

void ChangeActor(Actor& actor, const events::ActorChanged& change) {
  SetIfGiven(actor.at, PlaceIn(change.to));
  SetIfGiven(actor.rotation, RotationIn(change.rotation));
  SetIfGiven(actor.scale, ScaleIn(change.scale));
  SetIfGiven(actor.parent, change.parent);
  actor.held_by = change.held_by.value_or(actor.held_by);
  Merge(actor.values, change.values);
}

auto PartsOf(const Actor& actor) {
  return std::tie(actor.at, actor.rotation, actor.scale, actor.values, actor.held_by, actor.parent);
}

}  // namespace

ActorView ActorView::Of(const SavedActor& saved) {
  ActorView view;
  if (saved.state != nullptr && saved.state->destroyed) {
    view.is_gone = true;
    return view;
  }
  if (saved.state != nullptr) {
    view.is_spawned = saved.state->spawned;
    view.design = saved.state->design;
    view.actor = ActorIn(*saved.state);
    view.actor.parent = saved.state->parent;
    view.actor.home = saved.state->home;
  }
  for (const auto& [name, meshes] : saved.components) {
    for (const events::ComponentState* part : meshes) {
      if (part->added_in_play) {
        view.components[part->component] = {part->actor, part->component, part->mesh, part->custom_count};
      }
    }
  }
  return view;
}

void ActorView::Fold(const events::Event& event) {
  if (const events::ActorSpawned* spawn = event.actor_spawned()) {
    *this = {true, false, spawn->staged, ActorIn(*spawn), {}};
    if (!spawn->parent.empty()) {
      actor.parent = spawn->parent;
    }
  } else if (is_gone) {
    return;
  } else if (EndsActor(event)) {
    End();
  } else if (const events::ActorChanged* change = event.actor_changed()) {
    ChangeActor(actor, *change);
  } else if (const events::ComponentAdded* added = event.component_added()) {
    components.emplace(added->component, *added);
  } else if (const events::ComponentRemoved* removed = event.component_removed()) {
    components.erase(removed->component);
  }
}

void ActorView::End() { *this = {false, !is_spawned, {}, {}, {}}; }

bool ActorView::IsDefault() const { return !is_spawned && !is_gone && components.empty() && HasSameParts({}); }

bool ActorView::HasSameParts(const ActorView& other) const { return PartsOf(actor) == PartsOf(other.actor); }

bool ActorView::IsSameSpawn(const ActorView& other) const {
  const bool may_share_design = design == other.design || design.empty() || other.design.empty();
  return is_spawned && other.is_spawned && may_share_design && actor.class_name == other.actor.class_name &&
         actor.home == other.actor.home;
}

Subject SubjectOf(const events::Event& event) {
  using Body = events::Event::BodyCase;
  switch (event.body_case()) {
    case Body::actor_spawned:
      return {Concern::kActor, &event.actor_spawned()->actor};
    case Body::actor_changed:
      return {Concern::kActor, &event.actor_changed()->actor};
    case Body::actor_destroyed:
      return {Concern::kActor, &event.actor_destroyed()->actor};
    case Body::actor_moved:
      return {Concern::kActor, &event.actor_moved()->actor};
    case Body::component_added:
      return {Concern::kActor, &event.component_added()->actor};
    case Body::component_removed:
      return {Concern::kActor, &event.component_removed()->actor};
    case Body::material_changed:
      return {Concern::kEngineState, &event.material_changed()->actor};
    case Body::timeline_changed:
      return {Concern::kEngineState, &event.timeline_changed()->actor};
    case Body::sequence_changed:
      return {Concern::kEngineState, &event.sequence_changed()->actor};
    case Body::montage_changed:
      return {Concern::kEngineState, &event.montage_changed()->actor};
    case Body::sound_changed:
      return {Concern::kEngineState, &event.sound_changed()->actor};
    case Body::physics_changed:
      return {Concern::kEngineState, &event.physics_changed()->actor};
    case Body::targets_added:
      return {Concern::kEngineState, &event.targets_added()->actor};
    case Body::target_removed:
      return {Concern::kEngineState, &event.target_removed()->actor};
    case Body::game_record_set: {
      const std::string& actor = event.game_record_set()->actor;
      return actor.empty() ? Subject{} : Subject{Concern::kEngineState, &actor};
    }
    default:
      return {};
  }
}

}  // namespace coppice::detail
