#pragma once

#include <memory>
#include <string>

#include "coppice/actor.h"
#include "coppice/tracker.h"

namespace coppice {

namespace detail {
class Session;
class Visit;
}  // namespace detail

/// Keeps the game's side of a level in step with the world. All of its methods run inside Client::Tick, and may use
/// the client. They are not called for what the game has reported itself, unless that turns out otherwise.
class LevelListener {
 public:
  virtual ~LevelListener() = default;

  /// A state has come, after the entry or because a load, a wipe or an update has replaced the last one. The lists
  /// and actors are brought to it over as many ticks as that takes.
  ///
  /// Play may go on meanwhile. From here on it counts as play in the new state, and the load undoes only what that
  /// state rules out. Earlier play that the state lacks is undone, and done again if the log then shows it.
  virtual void OnLoading() {}
  /// All lists and actors have the state. `level` is the part of it with this level's areas, triggers and issues.
  virtual void OnLoaded(const events::State& /*state*/, const events::LevelState& /*level*/) {}
  /// The level has ended without the game leaving it: stop play there. The cause is kPutOut after a takeover, an
  /// eviction, a new run under the shard's name or a rename. Otherwise the entry or the watch has failed.
  virtual void OnLost(const Error& cause) = 0;

  /// Make the actor, and Track its components. It was spawned, has moved in, or is a placed one that returns.
  virtual void OnActorSpawned(const Actor& /*actor*/) {}
  /// Set the actor. This is all that differs from its design, and not only the latest change.
  virtual void OnActorChanged(const Actor& /*actor*/) {}
  /// Take the actor away. The tracking of its components has ended.
  virtual void OnActorRemoved(const std::string& /*actor*/) {}

  /// Make a component that play has added, and Track it without instances.
  virtual void OnComponentAdded(const events::ComponentAdded& /*component*/) {}
  /// Take such a component away. Its tracking has ended.
  virtual void OnComponentRemoved(const std::string& /*actor*/, const std::string& /*component*/) {}

  /// Set the actor's `engine` and `game_records` whole. What they lack is as designed.
  virtual void OnEngineState(const events::ActorState& /*actor*/) {}
  /// Apply one change to a material, timeline, sequence, montage, sound, body, target, collection or game record.
  virtual void OnEngineEvent(const events::Event& /*event*/) {}
};

/// The shard's visit to a level, from Client::Enter.
///
/// Destroying it ends the callbacks and the tracking, but only Leave tells the service that the players have gone.
class Level {
 public:
  Level() = default;
  Level(Level&&) noexcept = default;
  Level& operator=(Level other) noexcept;
  ~Level();

  /// Is true from OnLoaded until the next OnLoading, or the level's end.
  bool IsLoaded() const;

  /// Begins to track a component, in place of any of the same name. The list must hold exactly the component's
  /// instances, and outlive the tracker. Track only components that the world's rules save.
  ///
  /// The instances are indexed on another thread. Only a use of the tracker before that is done waits for it, and
  /// OnLoaded comes after. `tolerance` is how many centimetres this build's places may be from the pushed design's.
  [[nodiscard]] Tracker Track(Component component, InstanceList& list, Removal removal, double tolerance = 1);

  /// The game has made an actor, and may Track its components at once.
  Report Spawned(const Actor& actor);
  Report Changed(const std::string& actor, const ActorChange& change);
  /// The game has destroyed an actor. This ends the tracking of its components.
  Report Destroyed(const std::string& actor);
  /// The game has taken an actor out of this level. It arrives in the other one by OnActorSpawned, or returns here.
  Report Moved(const std::string& actor, const std::string& to_level, const Vec3& to);
  /// The game has done what an event says to an actor, its components or its engine state. This sets its level.
  Report Played(events::Event event);

  /// These start the expires_after of a spawned actor or a placed area again.
  Report RenewActor(const std::string& actor);
  Report RenewArea(const std::string& area);

  /// Loads the level again, which undoes play that was never sent or that the service left out.
  void Reload();
  /// Sends level_left, and ends the level. After kBufferFull, the shard is still in it.
  Result<> Leave();

 private:
  friend class Client;
  Level(std::shared_ptr<detail::Visit> visit, std::weak_ptr<detail::Session> session);

  bool IsActive() const;
  Space GameSpace() const;

  std::shared_ptr<detail::Visit> visit_;
  std::weak_ptr<detail::Session> session_;
};

}  // namespace coppice
