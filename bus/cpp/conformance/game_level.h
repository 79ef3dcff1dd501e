#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "parts.h"

namespace driver {

/// The components that each class of actor brings.
using Prefabs = std::map<std::string, std::vector<events::Component>>;

/// Stands in for an engine's instanced-mesh component.
class GameList final : public coppice::InstanceList {
 public:
  GameList(coppice::Level& level, coppice::Component component, coppice::Removal removal, Notes& notes)
      : instances(component.instances), removal_(removal), notes_(notes) {
    tracker = level.Track(std::move(component), *this, removal);
  }

  void Erase(std::size_t index) {
    if (removal_ == coppice::Removal::kSwaps) {
      std::swap(instances.at(index), instances.back());
      index = instances.size() - 1;
    }
    instances.erase(instances.begin() + static_cast<std::ptrdiff_t>(index));
  }

  std::vector<coppice::Instance> instances;
  coppice::Tracker tracker;

 private:
  void Add(const coppice::Instance& instance) override {
    notes_.Touch();
    instances.push_back(instance);
  }

  void Set(std::size_t index, const coppice::Instance& instance) override {
    notes_.Touch();
    instances.at(index) = instance;
  }

  void Remove(std::size_t index) override {
    notes_.Touch();
    Erase(index);
  }

  coppice::Removal removal_;
  Notes& notes_;
};

/// Stands in for an engine's level.
class GameLevel final : public coppice::LevelListener {
 public:
  GameLevel(std::string name, events::Design design, coppice::Removal removal, const Prefabs& prefabs, Notes& notes)
      : name_(std::move(name)), design_(std::move(design)), removal_(removal), prefabs_(prefabs), notes_(notes) {}

  void Enter(coppice::Client& client, events::LevelEntered entry) {
    level_ = client.Enter(name_, *this, std::move(entry));
    for (const events::Actor& actor : design_.actors) {
      Make({actor.name}, actor.components);
    }
  }

  coppice::Result<> Leave() { return level_.Leave(); }
  bool IsLost() const { return is_lost_; }

  GameList* ListNamed(const std::string& actor, const std::string& component) {
    const auto found = actors_.find(actor);
    return found == actors_.end() || found->second.lists.count(component) == 0 ? nullptr
                                                                               : &found->second.lists.at(component);
  }

  /// Does what an event says, as a game would, and reports that.
  coppice::Report Act(const events::Event& event) {
    if (const events::ActorSpawned* spawn = event.actor_spawned()) {
      coppice::Actor actor = ActorIn(spawn->actor, *spawn);
      actor.held_by = spawn->held_by;
      coppice::Report report = level_.Played(event);
      Make(actor, ComponentsOf(actor));
      return report;
    }
    if (const events::ActorChanged* change = event.actor_changed()) {
      Change(*change);
    } else if (const events::ActorDestroyed* destruction = event.actor_destroyed()) {
      actors_.erase(destruction->actor);
    } else if (const events::ActorMoved* move = event.actor_moved()) {
      actors_.erase(move->actor);
    } else if (HasPlayhead(event)) {
      return event;
    } else {
      SetEngineState(event);
    }
    return level_.Played(event);
  }

  events::LevelState Actors() const {
    events::LevelState state;
    for (const auto& [name, object] : actors_) {
      events::ActorState& actor = state.actors.emplace_back(object.engine);
      actor.actor = name;
      actor.class_ = object.actor.class_name;
      actor.at = ListOf(object.actor.at);
      actor.rotation = ListOf(object.actor.rotation);
      actor.scale = ListOf(object.actor.scale);
      actor.values = object.actor.values;
      actor.held_by = object.actor.held_by;
      actor.parent = object.actor.parent;
    }
    return state;
  }

 private:
  struct Object {
    coppice::Actor actor;
    /// Has only `engine` and `game_records`.
    events::ActorState engine;
    std::map<std::string, GameList> lists;
  };

  void OnLoaded(const events::State& /*state*/, const events::LevelState& /*level*/) override {
    notes_.ExpectCallback();
    Notes::Write("restored " + name_);
  }

  void OnLost(const coppice::Error& cause) override {
    notes_.ExpectCallback();
    is_lost_ = true;
    actors_.clear();
    if (cause.code == coppice::codes::kPutOut) {
      Notes::Write("lost " + name_);
    } else {
      Notes::Failed("-", cause);
    }
  }

  void OnActorSpawned(const coppice::Actor& actor) override {
    notes_.ExpectCallback();
    Make(actor, ComponentsOf(actor));
  }

  void OnActorChanged(const coppice::Actor& actor) override {
    notes_.ExpectCallback();
    actors_[actor.name].actor = actor;
  }

  void OnActorRemoved(const std::string& actor) override {
    notes_.ExpectCallback();
    actors_.erase(actor);
  }

  void OnComponentAdded(const events::ComponentAdded& added) override {
    actors_[added.actor].lists.try_emplace(added.component, level_, coppice::Component{added.actor, added.component},
                                           removal_, notes_);
  }

  void OnComponentRemoved(const std::string& actor, const std::string& component) override {
    actors_[actor].lists.erase(component);
  }

  void OnEngineState(const events::ActorState& actor) override {
    notes_.ExpectCallback();
    actors_[actor.actor].engine.engine = actor.engine;
    actors_[actor.actor].engine.game_records = actor.game_records;
  }

  void OnEngineEvent(const events::Event& event) override {
    notes_.ExpectCallback();
    SetEngineState(event);
  }

  /// The driver has no engine to run these in, so it takes them whole when they come back.
  static bool HasPlayhead(const events::Event& event) {
    return event.timeline_changed() != nullptr || event.sequence_changed() != nullptr ||
           event.montage_changed() != nullptr || event.sound_changed() != nullptr;
  }

  void SetEngineState(const events::Event& event) {
    events::ActorState of_nobody;
    ApplyEngineEvent(event, [&](const std::string& actor) -> events::ActorState& {
      return actors_.count(actor) > 0 ? actors_[actor].engine : of_nobody;
    });
  }

  void Change(const events::ActorChanged& change) {
    if (actors_.count(change.actor) == 0) {
      return;
    }
    coppice::Actor& actor = actors_[change.actor].actor;
    ApplyChange(actor, coppice::ActorChange{PlaceIn(change.to), RotationIn(change.rotation), ScaleIn(change.scale),
                                            change.values});
    actor.held_by = change.held_by.value_or(actor.held_by);
    actor.parent = change.parent ? change.parent : actor.parent;
  }

  std::vector<events::Component> ComponentsOf(const coppice::Actor& actor) const {
    for (const events::Actor& placed : design_.actors) {
      if (placed.name == actor.name && actor.class_name.empty()) {
        return placed.components;
      }
    }
    return prefabs_.count(actor.class_name) > 0 ? prefabs_.at(actor.class_name) : std::vector<events::Component>();
  }

  void Make(const coppice::Actor& actor, const std::vector<events::Component>& components) {
    actors_.erase(actor.name);
    Object& object = actors_[actor.name];
    object.actor = actor;
    for (const events::Component& component : components) {
      object.lists.try_emplace(component.name, level_, ComponentIn(actor.name, component), removal_, notes_);
    }
  }

  const std::string name_;
  const events::Design design_;
  const coppice::Removal removal_;
  const Prefabs& prefabs_;
  Notes& notes_;
  coppice::Level level_;
  std::map<std::string, Object> actors_;
  bool is_lost_ = false;
};

}  // namespace driver
