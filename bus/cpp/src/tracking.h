#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "agenda.h"
#include "coppice/tracker.h"
#include "mirror.h"

namespace coppice::detail {

class Tracking;
class Visit;

/// An actor, and its component.
using ComponentName = std::pair<std::string, std::string>;

/// A mirror, and the game's list as that sees it: in Coppice's space. Making one takes time for every instance, so
/// another thread does that, unless the game needs it first.
class LazyMirror final : private InstanceList {
 public:
  struct Recipe {
    InstanceList* list;
    Space space;
    Removal removal;
    double tolerance;
  };

  LazyMirror(const Recipe& recipe, std::vector<Instance> design) : recipe_(recipe), design_(std::move(design)) {}
  /// Is for a list that holds `contents`, in Coppice's space, and has the design of another.
  LazyMirror(LazyMirror& other, std::vector<Instance> contents);

  bool IsReady() const { return is_ready_.load(std::memory_order_acquire); }
  /// Any thread may call this, but only the game's may use the result.
  Mirror& Get();

  bool IsCallingTheList() const { return is_calling_; }

 private:
  void Add(const Instance& instance) override;
  void Set(std::size_t index, const Instance& instance) override;
  void Remove(std::size_t index) override;

  const Recipe recipe_;
  std::mutex mutex_;
  std::vector<Instance> design_;
  std::unique_ptr<Mirror> mirror_;
  std::atomic<bool> is_ready_{false};
  bool is_calling_ = false;
};

/// All that another thread needs to sync a list.
struct SyncOrder {
  std::weak_ptr<Tracking> tracking;
  std::uint64_t number;
  std::string level;
  ComponentName name;
  std::optional<std::uint64_t> made_in;
  std::shared_ptr<LazyMirror> mirror;
  /// In the game's space.
  std::vector<Instance> contents;
};

/// What a Tracker is a handle of. It ties a mirror to its level.
class Tracking : public std::enable_shared_from_this<Tracking> {
 public:
  Tracking(Visit& visit, ComponentName name, std::shared_ptr<LazyMirror> mirror)
      : visit_(&visit), name_(std::move(name)), mirror_(std::move(mirror)) {}

  bool IsActive() const { return visit_ != nullptr; }
  /// Ends the tracking from the game's side.
  void Untrack();
  /// Ends it from the level's side, and returns what another thread should free.
  std::shared_ptr<LazyMirror> Detach();

  Report Removed(std::size_t index);
  Report Changed(std::size_t index, InstanceChange change);
  Report Added(Instance instance, const std::string& uid);
  Report Cleared();
  /// From now until Adopt, the tracking takes neither play nor facts.
  Result<SyncOrder> BeginSync(std::vector<Instance> contents);
  std::optional<events::InstanceKey> KeyAt(std::size_t index) const;
  std::optional<std::size_t> IndexOf(const events::InstanceKey& key) const;

  bool IsReady() const { return !IsActive() || mirror_->IsReady(); }
  /// Returns null if the fact at seq is not for the list as it is.
  Mirror* MirrorForFact(std::uint64_t seq) const;

  /// It has missed facts, or began after its level's state.
  bool WantsState() const { return wants_state_; }
  void SetWantsState(bool wants) { wants_state_ = wants; }
  void Restore(std::vector<const events::ComponentState*> saved, std::uint64_t seq, Agenda& agenda);
  /// Swaps its mirror for the one that a sync has made, unless a later sync has begun.
  void Adopt(std::uint64_t sync, std::shared_ptr<LazyMirror>& mirror);

 private:
  /// Says whether the game may report play, at the instance with that index if one is given.
  Result<> CheckUse(std::optional<std::size_t> index = std::nullopt) const;

  /// Is null once the tracking has ended.
  Visit* visit_;
  const ComponentName name_;
  std::shared_ptr<LazyMirror> mirror_;
  /// The seq of the last state.
  std::uint64_t restored_ = 0;
  bool wants_state_ = false;
  /// These count syncs. While they differ, the mirror is not true to the list.
  std::uint64_t syncs_begun_ = 0;
  std::uint64_t syncs_adopted_ = 0;
};

}  // namespace coppice::detail
