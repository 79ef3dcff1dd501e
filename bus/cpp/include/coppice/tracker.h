#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coppice/instance.h"
#include "coppice/report.h"

namespace coppice {

namespace detail {
class Session;
class Tracking;
}  // namespace detail

/// How an engine closes the gap that a removal leaves in its list.
enum class Removal : std::uint8_t {
  /// The last instance takes the index, as in Unreal's hierarchical components and foliage.
  kSwaps,
  /// All later instances move down, as in Unreal's plain instanced components.
  kShifts,
};

/// The game's side of a Tracker: one component's instances in the engine. The client calls it for saved changes,
/// other shards' play, regrowth and resets. Its methods must not use the client, its levels or its trackers.
class InstanceList {
 public:
  virtual ~InstanceList() = default;

  /// Puts an instance at the end.
  virtual void Add(const Instance& instance) = 0;
  /// Replaces the whole of an instance.
  virtual void Set(std::size_t index, const Instance& instance) = 0;
  /// Closes the gap as the tracker's Removal says.
  virtual void Remove(std::size_t index) = 0;
};

/// Follows one component's list, whose indexes change as instances go, and knows each instance's lasting key.
///
/// The game changes its list first, then tells the tracker, and sends the report that it gets. When shards race for
/// an instance, all their lists end as the log has it. A change that the service leaves out for another reason, such
/// as a limit, stays in the list until Level::Reload.
///
/// Destroying a tracker ends the tracking, and the list is never called again. So do the end of its level and the
/// removal of its actor or component. After that, its reports fail with kClosed.
class Tracker {
 public:
  Tracker() = default;
  Tracker(Tracker&&) noexcept = default;
  Tracker& operator=(Tracker other) noexcept;
  ~Tracker();

  bool IsActive() const;

  /// The game has removed the instance that was at index.
  Report Removed(std::size_t index);
  /// The game has moved, turned or otherwise changed the instance at index.
  Report Changed(std::size_t index, InstanceChange change);
  /// The game has put an instance at the end of its list.
  ///
  /// With a uid, the instance has that name wherever it stands, and two shards that add the same one get one
  /// instance. If the list has the uid already, the new entry is removed before this returns.
  Report Added(Instance instance, const std::string& uid = {});
  /// The game has emptied its list. This takes time for each instance that was in it.
  Report Cleared();

  /// Is for a list that changed without the tracker being told. The service matches its whole contents to the design
  /// by place, and the list is then corrected to what was stored. It must not change until `done` runs. After an
  /// error, Sync again before any other use.
  void Sync(std::vector<Instance> contents, Callback<events::Receipt> done = {});

  /// Returns the key of the instance at index. An added instance's nth is a forecast until the log has shown it.
  std::optional<events::InstanceKey> Key(std::size_t index) const;
  /// Returns where in the list the instance with that key is, if it stands.
  std::optional<std::size_t> Index(const events::InstanceKey& key) const;

 private:
  friend class Level;
  Tracker(std::shared_ptr<detail::Tracking> tracking, std::weak_ptr<detail::Session> session);

  std::shared_ptr<detail::Tracking> tracking_;
  std::weak_ptr<detail::Session> session_;
};

}  // namespace coppice
