#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "actors.h"
#include "coppice/level.h"
#include "tracking.h"

namespace coppice::detail {

class Follower;

/// What a Level is a handle of. It hands the level's states and facts to its actors and trackers.
///
/// A listener may end the visit in the middle of any of that. So an ended visit only falls silent, and the follower
/// keeps it until the agenda is empty.
class Visit : public std::enable_shared_from_this<Visit> {
 public:
  /// While one lasts, what the game tracks of an actor that is just born needs no state.
  class Announcement {
   public:
    Announcement(Visit& visit, const std::string& actor, bool is_newborn) : visit_(visit) {
      visit_.newborn_ = is_newborn ? &actor : nullptr;
    }
    Announcement(const Announcement&) = delete;
    Announcement& operator=(const Announcement&) = delete;
    ~Announcement() { visit_.newborn_ = nullptr; }

   private:
    Visit& visit_;
  };

  Visit(Follower& follower, std::string level, LevelListener& listener, Space space);

  const std::string& LevelName() const { return level_; }
  const Space& GameSpace() const { return space_; }
  bool IsActive() const { return follower_ != nullptr; }
  bool IsLoaded() const { return IsActive() && is_loaded_; }
  /// That of its last whole state, if it has had one.
  std::optional<std::uint64_t> Epoch() const { return epoch_; }
  /// Counts the states, whole or not, that it has begun to load.
  std::uint64_t Generation() const { return generation_; }
  /// The seq of its entry's receipt. The watch's news from before that is about an earlier visit.
  std::optional<std::uint64_t> EnteredAt() const { return entered_at_; }
  void NoteEntry(std::uint64_t seq) { entered_at_ = seq; }

  /// Ends the callbacks and the tracking.
  void End();
  /// Is End, for a reason that the game must hear.
  void Lose(const Error& cause);
  /// Returns what another thread should free, once the visit has ended.
  std::shared_ptr<void> TakeRemains() { return std::move(actors_); }

  // For the game.
  std::shared_ptr<Tracking> Track(Component component, InstanceList& list, Removal removal, double tolerance);
  Report ReportOf(events::Event event) const;
  Report Played(events::Event event);
  void Reload();
  void NoteSending(Prediction& prediction, const events::Event& event) { actors_->NoteSending(prediction, event); }
  /// `seq` is that of the receipt, or 0 for a refusal.
  void NoteOutcome(Prediction& prediction, std::uint64_t seq, bool has_failed);

  // For the follower.
  void Restore(const Snapshot& snapshot, const SavedLevel& saved, Agenda& agenda);
  void Apply(const events::Event& fact, bool is_own, Agenda& agenda);
  void Settle(const std::string& actor, std::uint64_t seq);
  /// Asks for the states that its actors and trackers have come to need.
  void AskForStates(Agenda& agenda);

  // For its actors and trackers.
  LevelListener& Listener();
  void Untrack(const std::string& actor);
  void Untrack(const std::string& actor, const std::string& component);
  void RefreshActor(const std::string& actor);
  void RefreshLists(const std::string& actor);
  /// Says whether a fact with that seq, or a lower one, may still come.
  bool MayHearUpTo(std::uint64_t seq) const;
  void SettleAt(std::uint64_t seq, const std::string& actor);

 private:
  std::vector<ComponentName> ComponentsOf(const std::string& actor) const;
  void AskForState(const std::string& actor, Tracking& tracking);
  void RestoreWhole(const Snapshot& snapshot, const SavedLevel& saved, Agenda& agenda);
  void RestoreTracker(const ComponentName& name, const SavedLevel& saved, std::uint64_t seq, Agenda& agenda);
  void ApplyToLists(const events::Event& fact, bool is_own, Agenda& agenda);
  void RefreshIfKept(const events::ComponentRemoved& removed, Agenda& agenda);
  void EndUnlessSpared(const events::ComponentRemoved& ended, std::uint64_t seq);
  /// Has `apply` take the mirror of a message's component, if the fact at seq is for that.
  template <class Message, class Action>
  void WithMirror(const Message& message, std::uint64_t seq, Agenda& agenda, Action apply);

  /// Is null once the visit has ended.
  Follower* follower_;
  const std::string level_;
  LevelListener& listener_;
  const Space space_;

  std::optional<std::uint64_t> entered_at_;
  std::optional<std::uint64_t> epoch_;
  /// The seq of its last whole state.
  std::uint64_t restored_ = 0;
  std::uint64_t generation_ = 0;
  bool is_loaded_ = false;

  std::shared_ptr<Actors> actors_;
  std::map<ComponentName, std::shared_ptr<Tracking>> trackers_;
  const std::string* newborn_ = nullptr;
  /// What AskForStates has yet to do.
  std::set<std::string> stale_actors_;
  std::set<std::string> stale_lists_;
};

}  // namespace coppice::detail
