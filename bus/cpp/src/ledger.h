#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coppice/instance.h"
#include "numbers.h"
#include "order.h"

// A tracker does client-side prediction, with the world's log as the authority.
//
// The game changes its list at once. The log says only later what came of that, perhaps after another shard's change
// to the same instance. The goal is that the game never waits, and that every shard's list still ends as the log has
// it.
//
// So for each instance that play has touched, a tracker keeps a record of two things: the status that the log has
// confirmed, and the game's edits that are still pending. The confirmed status with the pending edits on top is the
// prediction.
//
//  1. When the game makes an edit, that becomes pending. The list already shows it.
//  2. When a fact arrives, from any shard, it changes the confirmed status. If it is the echo of one of this shard's
//     edits, that edit is no longer pending.
//  3. The tracker then reconciles. It drops the pending edits that the service will leave out, since their instance is
//     no longer as they name it. If the list now differs from the prediction, it corrects the list.
//
// The invariant: outside a restore, the list holds the prediction for each instance. An edit ends by its echo or by
// being dropped, and once none is pending the prediction is what the log says.
//
// Keys need predicting too. An added instance is named by its place and its nth there, and the service gives it the
// lowest nth that is free when the addition is logged. But the game may edit that instance again before the echo, and
// that event needs a key. The ledger exists to say which it will be.
//
// This follows bus/shard/ledger.go step for step, and must go on doing so.
namespace coppice::detail {

/// Names an instance within its component.
struct Key {
  Vec3 at;
  /// Tells apart the instances in one place. Those of the design and those added in play are counted separately.
  std::uint32_t nth = 0;
  bool is_added = false;

  bool operator==(const Key& other) const { return at == other.at && nth == other.nth && is_added == other.is_added; }
  bool operator<(const Key& other) const;
};

/// Returns the key in any message that names an instance.
template <class Message>
Key KeyIn(const Message& message) {
  return {PlaceOrNowhere(message.at), message.nth, message.added};
}

/// Returns what a message sets of an instance, with `to` as its place.
template <class Message>
InstanceChange PartsIn(const Message& message, const std::vector<double>& to) {
  return {PlaceIn(to),   RotationIn(message.rotation), ScaleIn(message.scale), message.custom, message.animation,
          message.values};
}

void SetParts(Instance& instance, const InstanceChange& parts);
bool IsSame(const Instance& a, const Instance& b);
bool IsSame(const InstanceChange& a, const InstanceChange& b);

/// An instance at one moment.
struct Standing {
  /// Is false for an instance that has been removed, or has yet to be added.
  bool stands = false;
  Key key;
  Instance instance;
};

struct Record;

/// Something that the game did to an instance, and sent.
struct Edit {
  enum class Kind : std::uint8_t {
    kRemove,
    kChange,
    /// Also brings back a removed skinned instance whose id the new one took.
    kAdd,
  };

  /// Says whether the edit would take effect on its instance if it were the next to be logged.
  bool Applies() const;
  bool ArrivesAt(const Vec3& place) const { return parts.to == place; }
  /// Returns where the edit frees or takes an nth among added instances.
  std::vector<Vec3> Places() const;

  Record* record = nullptr;
  Kind kind = Kind::kRemove;
  /// The one that the event named.
  Key key;
  InstanceChange parts;
  std::optional<std::int32_t> skinned_id;
  /// How many states its level had begun to load when it was made.
  std::uint64_t generation = 0;
};

/// What a tracker knows of an instance that play has touched.
struct Record {
  /// These say what the log will once it has all of the pending edits.
  bool WillStand() const { return pending.empty() ? confirmed.stands : pending.back()->kind != Edit::Kind::kRemove; }
  Instance Predicted() const;

  bool HasPending() const { return !pending.empty(); }
  bool AwaitsAddition() const { return HasPending() && pending.front()->kind == Edit::Kind::kAdd; }

  InstanceId id = 0;
  /// An added instance's, if it has one.
  std::string uid;
  /// What the log says.
  Standing confirmed;
  /// The game's edits that the log has yet to show, oldest first. Only the ledger changes it.
  std::vector<std::unique_ptr<Edit>> pending;
  /// What the list holds, while it holds the instance.
  Instance shown;
  /// The game has since made a change that can't be logged, so the list doesn't hold `shown`.
  bool is_astray = false;
};

/// Indexes the records of added instances by place, to tell which has which key, now and once the pending edits are
/// logged. Its maps are trees, since a hash table would stall a frame whenever it grew.
class Ledger {
 public:
  /// The added instances of one place, by nth. A free nth is null.
  using Stack = std::vector<Record*>;

  /// Records what the log now says of an instance.
  void Confirm(Record& record, Standing now);
  void AddPending(Edit edit);
  /// Forgets a record's oldest edits.
  void DropPending(Record& record, std::size_t count);
  void DropAllPending(Record& record) { DropPending(record, record.pending.size()); }

  bool HasAddedInstances() const { return !stacks_.empty(); }
  /// These return null if there is no such record.
  Record* Confirmed(const Key& key) const;
  Record* OldestPendingAddition(const Vec3& place, const std::string& uid) const;

  /// Returns a place's stack as it will be once the pending edits are logged, unless another shard gets there first.
  /// It plays them through as the service will.
  Stack PredictedStack(const Vec3& place) const;

 private:
  /// Neither has an entry for an empty list.
  std::map<Vec3, Stack, PlaceOrder> stacks_;
  /// The edits that will change each place's stack, oldest first.
  std::map<Vec3, std::vector<const Edit*>, PlaceOrder> pending_at_;
};

}  // namespace coppice::detail
