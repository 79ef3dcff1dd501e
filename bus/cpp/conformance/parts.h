#pragma once

#include <algorithm>
#include <vector>

#include "../src/convert.h"
#include "../src/numbers.h"
#include "lines.h"

// Turns the runner's messages into what a game would have, and back. It borrows the client's plain conversions
// between lists of numbers and places. All else in the driver uses only the public API.
namespace driver {

using coppice::detail::ListOf;
using coppice::detail::Merge;
using coppice::detail::PlaceIn;
using coppice::detail::RotationIn;
using coppice::detail::ScaleIn;

template <class Message>
coppice::Instance InstanceIn(const Message& message) {
  return {PlaceIn(message.at).value_or(coppice::Vec3()),
          RotationIn(message.rotation),
          ScaleIn(message.scale),
          message.custom,
          message.id,
          message.animation};
}

inline events::InstanceState StateOf(const coppice::Instance& instance) {
  events::InstanceState state;
  state.at = ListOf(instance.at);
  state.rotation = ListOf(instance.rotation);
  state.scale = ListOf(instance.scale);
  state.custom = instance.custom;
  state.id = instance.id;
  state.animation = instance.animation;
  state.values = instance.values;
  return state;
}

inline coppice::Component ComponentIn(const std::string& actor, const events::Component& message) {
  coppice::Component component{actor, message.name, message.mesh, {}, message.kind};
  for (const events::Instance& instance : message.instances) {
    component.instances.push_back(InstanceIn(instance));
  }
  return component;
}

/// Takes an Actor or an ActorSpawned.
template <class Message>
coppice::Actor ActorIn(const std::string& name, const Message& message) {
  coppice::Actor actor{
      name, message.class_, PlaceIn(message.at), RotationIn(message.rotation), ScaleIn(message.scale), message.values};
  actor.tags = message.tags;
  actor.base_classes = message.base_classes;
  if (!message.parent.empty()) {
    actor.parent = message.parent;
  }
  return actor;
}

/// Sets the parts that an InstanceChange or an ActorChange has in common.
template <class Thing, class Change>
void ApplyChange(Thing& thing, const Change& change) {
  if (change.to) {
    thing.at = *change.to;
  }
  thing.rotation = change.rotation ? change.rotation : thing.rotation;
  thing.scale = change.scale ? change.scale : thing.scale;
  Merge(thing.values, change.values);
}

/// Replaces the record that `is_same` picks, or drops it.
template <class Record, class Picker>
void KeepLatest(std::vector<Record>& records, const Record& latest, bool is_dropped, Picker is_same) {
  records.erase(std::remove_if(records.begin(), records.end(), is_same), records.end());
  if (!is_dropped) {
    records.push_back(latest);
  }
}

/// Keeps the latest record of each of an actor's targets.
template <class Finder>
void ApplyEngineEvent(const events::Event& event, Finder state_of) {
  const auto engine_of = [&](const auto* record) -> events::EngineState& {
    events::ActorState& actor = state_of(record->actor);
    return actor.engine ? *actor.engine : actor.engine.emplace();
  };
  const auto keep = [](auto& records, const auto* latest) {
    KeepLatest(records, *latest, false, [latest](const auto& other) { return other.component == latest->component; });
  };
  if (const auto* material = event.material_changed()) {
    keep(engine_of(material).materials, material);
  } else if (const auto* timeline = event.timeline_changed()) {
    keep(engine_of(timeline).timelines, timeline);
  } else if (const auto* sound = event.sound_changed()) {
    keep(engine_of(sound).audio, sound);
  } else if (const auto* sequence = event.sequence_changed()) {
    engine_of(sequence).sequence = *sequence;
  } else if (const auto* physics = event.physics_changed()) {
    engine_of(physics).physics = *physics;
  } else if (const auto* montage = event.montage_changed()) {
    KeepLatest(engine_of(montage).montages, *montage, montage->ended, [montage](const events::MontageState& other) {
      return other.component == montage->component && other.montage == montage->montage;
    });
  } else if (const auto* record = event.game_record_set()) {
    KeepLatest(state_of(record->actor).game_records, *record, record->drop,
               [record](const events::GameRecord& other) { return other.key == record->key; });
  }
}

}  // namespace driver
