#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agenda.h"
#include "visit.h"
#include "watcher.h"

namespace coppice::detail {

/// The game's end of the watch. It takes the updates in order, and hands each to the visits that it concerns, in
/// steps so small that Tick can stop after any. What is slow to build or to free goes to a thread of its own.
class Follower {
 public:
  Follower(const Options& options, Mailbox& mailbox, Sender& sender, Watcher& watcher, UpdateQueue& updates,
           Worker& errands)
      : options_(options),
        mailbox_(mailbox),
        sender_(sender),
        watcher_(watcher),
        updates_(updates),
        errands_(errands) {}

  /// Ends any earlier visit to the level.
  std::shared_ptr<Visit> BeginVisit(const std::string& level, LevelListener& listener);
  /// Returns null unless the game is in the level.
  Visit* VisitTo(const std::string& level) const;
  /// Begins the watch, unless that is running.
  void Watch(std::optional<std::uint64_t> session);
  /// Ends all visits. The remaining updates then only end the syncs that wait for them.
  void Stop();

  /// Returns kDone if there was nothing to do.
  Progress Step();

  // For its visits.
  std::uint64_t Passed() const { return passed_; }
  void SettleAt(std::uint64_t seq, std::weak_ptr<Visit> visit, const std::string& actor);
  void NoteNeedOfStates(std::weak_ptr<Visit> visit) { needy_.push_back(std::move(visit)); }
  void Refresh(const std::string& level, std::vector<std::string> actors, Snapshot::Scope scope);
  void Prepare(const std::shared_ptr<LazyMirror>& mirror);
  void Discard(std::shared_ptr<void> garbage);
  void Retire(std::shared_ptr<Visit> visit);

 private:
  /// These return false if there is nothing of their kind to do.
  bool TidyUp();
  bool TakeUpdate();

  void Plan(const Update::Loaded& loaded);
  void Plan(const Update::Heard& heard);
  void Plan(const Update::Passed& passed) { passed_ = passed.seq; }
  void Plan(const Update::Lost& lost);
  void Plan(const Update::Ended& ended);
  /// Has `act` take the visit to a level, if there is one, once its entry has been answered.
  template <class Action>
  void WithEnteredVisit(const std::string& level, Action act);

  const Options& options_;
  Mailbox& mailbox_;
  Sender& sender_;
  Watcher& watcher_;
  UpdateQueue& updates_;
  Worker& errands_;

  std::map<std::string, std::shared_ptr<Visit>> visits_;
  bool is_watching_ = false;
  bool is_stopped_ = false;
  std::uint64_t passed_ = 0;

  /// The agenda's jobs refer to the update and to ended visits, so those go only when it is empty.
  std::shared_ptr<Update> update_;
  std::vector<std::shared_ptr<Visit>> retired_;
  Agenda agenda_;
  std::deque<std::weak_ptr<Visit>> needy_;
  /// By seq, the actors that have something to let go of once the watch has passed that.
  std::multimap<std::uint64_t, std::pair<std::weak_ptr<Visit>, std::string>> unsettled_;

  Worker chores_;
};

}  // namespace coppice::detail
