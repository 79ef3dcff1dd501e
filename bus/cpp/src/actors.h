#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actor_view.h"
#include "agenda.h"

// Actors are predicted as instances are (see ledger.h). For each one that differs from the design, there is the view
// that the log has confirmed, the game's events that are still pending, and the view that the game is showing. The
// listener is called whenever the first with the second on top differs from the third.
//
// An actor's event can be left out for many reasons, so here it is the receipt that ends it, and not a guess:
//
//  - One that was stored is pending until the watch has passed its receipt's seq. Its echo may come sooner, which does
//    no harm, since an event only sets parts.
//  - For one that had an issue or was refused, the actor's state is read again. It is pending until that comes, so
//    the game is corrected once, and in full.
namespace coppice::detail {

class Visit;

/// An event about an actor that the game has played, from when it is reported until it is no longer pending.
struct Prediction {
  std::weak_ptr<Visit> visit;
  std::string actor;
  events::Event event;
  /// The actor that it is about is a spawned one. If that vanishes, the event must not take it for a placed one.
  bool is_of_spawned = false;
  bool is_sent = false;
  /// Its receipt's seq, or 0 after a refusal.
  std::optional<std::uint64_t> answered_at;
  bool has_failed = false;
  /// The log has shown its echo or, if it ends the actor, any end of that.
  bool is_met = false;
};

/// Keeps one level's actors and their engine state in step.
class Actors {
 public:
  explicit Actors(Visit& visit) : visit_(visit) {}

  /// Notes what the game has done. Returns null for an event that is about no actor.
  std::shared_ptr<Prediction> Predict(const events::Event& event);
  /// Takes the event as it was sent, since the game may have added to it.
  void NoteSending(Prediction& prediction, const events::Event& event);
  /// Makes the next restore undo what the game has not sent.
  void GiveUpUnsent();
  /// Ends an actor's predictions that were stored up to a seq.
  void Settle(const std::string& name, std::uint64_t seq);

  /// The game has ended the actor, and the log hasn't yet. Facts under its name are then for the old one, even if the
  /// game has spawned another.
  bool IsEnding(const std::string& name) const;
  /// The game has made the actor or the component, and the service may not know that yet.
  bool IsNew(const std::string& name, const std::string& component) const;

  void Apply(const events::Event& fact, bool is_own, Agenda& agenda);
  /// A state of the actor follows. Until then, facts about it are passed over.
  void Expect(const std::string& name, std::uint64_t seq);
  /// A build has ended a component that was added in play.
  void EndComponent(const events::ComponentRemoved& component, std::uint64_t seq);

  void Restore(const std::string& name, const SavedActor& saved, std::uint64_t seq);
  /// Puts back all actors of which a level's state says nothing.
  void RestoreUnlisted(const SavedLevel& saved, std::uint64_t seq, Agenda& agenda);

 private:
  struct Entry {
    ActorView confirmed;
    /// The oldest is first.
    std::vector<std::shared_ptr<Prediction>> pending;
    ActorView shown;
    /// The seq of its last state.
    std::uint64_t restored = 0;
    bool is_expected = false;
    /// The game may have engine state or game records for it that are not as designed.
    bool has_engine_state = false;
    /// The listener has set engine state over the game's pending changes, so it must hear their echoes too.
    bool must_hear_echoes = false;
  };

  /// Says how complete the game's picture of an actor is, if it must make one now.
  enum class Origin : std::uint8_t { kFreshFact, kState, kOther };

  /// Returns null if the fact at seq is not for the actor as it is known.
  Entry* EntryForFact(const std::string& name, std::uint64_t seq);
  void ApplyToActor(const std::string& name, const events::Event& fact);
  void ApplyToEngineState(const std::string& name, const events::Event& fact, bool is_own);
  void ApplyReset(const events::UndoneActor& reset, std::uint64_t seq);
  void DetachFrom(const events::ActorsReset& reset, std::uint64_t seq, Agenda& agenda);
  void NoteEnd(const std::string& name, Entry& entry);

  static ActorView Predicted(const Entry& entry);
  /// `is_forced` calls the listener even if no part differs, since the game may show more than its event said.
  void Reconcile(const std::string& name, Origin origin, bool is_forced = false);
  void ReconcileComponents(const std::string& name, const ActorView& before, const ActorView& after, Origin origin);
  void SetEngineState(const std::string& name, const events::ActorState* state);
  void ReleaseIfUntouched(const std::string& name);

  Visit& visit_;
  /// A listener may add to this, but only ReleaseIfUntouched takes from it.
  std::map<std::string, Entry> entries_;
};

}  // namespace coppice::detail
