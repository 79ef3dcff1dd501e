#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "designed.h"
#include "ledger.h"
#include "paged_array.h"

namespace coppice::detail {

/// The core of a tracker, which does no I/O and knows only Coppice's space. ledger.h explains how it works.
///
/// mirror_play.cpp takes the game's edits, mirror_facts.cpp the log's facts, and mirror_state.cpp whole states.
class Mirror {
 public:
  /// The list must hold exactly the design.
  Mirror(std::shared_ptr<const Designed> design, Removal removal, InstanceList& list);
  /// The list holds `contents`, and a restore must follow.
  Mirror(std::shared_ptr<const Designed> design, Removal removal, InstanceList& list, std::vector<Instance> contents);

  const std::shared_ptr<const Designed>& Design() const { return design_; }
  std::size_t Size() const { return order_->Size(); }
  bool HasAddedInstances() const { return ledger_.HasAddedInstances(); }

  /// Leaves the actor and the component out.
  events::InstanceKey KeyAt(std::size_t index) const;
  std::optional<std::size_t> IndexOf(const events::InstanceKey& key) const;

  /// These note what the game has done to its list. It must then send the event, under the key from before.
  void NoteRemoval(std::size_t index, std::uint64_t generation);
  void NoteChange(std::size_t index, const InstanceChange& parts, std::uint64_t generation);
  void NoteAddition(const Instance& instance, const std::string& uid, std::uint64_t generation);
  /// Is for a change that will never be logged. The next restore undoes it.
  void NoteInvalidChange(std::size_t index);

  /// A fact is "own" if this shard sent it. No fact may come during a restore.
  void Apply(const events::InstanceRemoved& fact, bool is_own);
  void Apply(const events::InstanceChanged& fact, bool is_own);
  void Apply(const events::InstanceAdded& fact, bool is_own);
  /// Takes one entry of a compactor's decision, by which the instance is as designed again, or else gone.
  void Apply(const events::UndoneChange& entry, bool is_delisted);

  /// Begins to bring the list to a state, which must last until that is done. Edits of `generation` stay pending.
  void BeginRestore(std::vector<const events::ComponentState*> saved, std::uint64_t generation);
  /// Does a little of that, with at most one call to the list. Returns false once the restore is done.
  bool ContinueRestore();
  /// Says whether a restore has reached the phase in which it calls the list.
  bool IsReconciling() const { return restore_ && restore_->phase >= Restore::Phase::kReconcile; }

 private:
  struct Restore {
    enum class Phase : std::uint8_t { kRevert, kConfirm, kDelist, kRelease, kReconcile, kDone };

    std::vector<const events::ComponentState*> saved;
    std::uint64_t generation = 0;
    Phase phase = Phase::kRevert;
    /// In kConfirm these are a position in `saved`, and an entry of that. Otherwise `next` is an id.
    std::size_t part = 0;
    std::size_t next = 0;
    /// By place, the list's entries that have neither a design nor a uid, and that the state has yet to account for.
    std::multimap<Vec3, Record*, PlaceOrder> unclaimed;
    /// By id, the design instances that a whole list has.
    std::vector<bool> listed;
  };

  // The records.
  Record& RecordOf(InstanceId id);
  Record& NewRecord();
  Record* Find(const Key& key);
  std::optional<InstanceId> FindDesigned(const Key& key) const;
  Standing AsDesigned(InstanceId id) const;
  Standing Undone(const Record& record) const;
  Standing Gone(const Record& record) const;
  void Reconcile(Record& record);
  void ReleaseIfUntouched(Record& record);
  Record* OldestWithUid(const std::string& uid, bool (Record::*holds)() const) const;
  void NoteUid(Record& record, const std::string& uid);
  void DropUid(const Record& record);

  // Play.
  Key NextKeyOf(InstanceId id) const;
  Record& PredictAddition(const Instance& instance, const std::string& uid, std::uint64_t generation);

  // Facts.
  Standing Changed(const Record& record, const events::InstanceChanged& fact, const InstanceChange& parts) const;
  bool Acknowledge(Record& record, Edit::Kind kind, const InstanceChange& parts);
  void AbandonAddition(std::optional<std::int32_t> skinned_id);

  // States.
  void Adopt(InstanceId id, Instance shown);
  void EnterPhase(Restore::Phase phase);
  void VisitNextRecord(void (Mirror::*visit)(Record&), Restore::Phase after_the_last);
  void Revert(Record& record);
  void ConfirmNextEntry();
  void ConfirmDesigned(const events::InstanceState& saved, bool is_removed);
  void ConfirmListed(const events::InstanceState& saved);
  void ConfirmUndesigned(const events::InstanceState& saved, bool is_added);
  Record& Claim(const Vec3& place, const std::string& uid);
  void DelistNext();

  std::shared_ptr<const Designed> design_;
  InstanceList& list_;
  /// Has the id of the instance at each of the list's indexes.
  std::unique_ptr<Order> order_;
  /// By id. Only an instance that play has touched has one.
  PagedArray<std::unique_ptr<Record>> records_;
  std::vector<InstanceId> free_ids_;
  Ledger ledger_;
  /// The instances that are of another build's design, which the log names by keys that this one lacks.
  std::map<Key, Record*> foreign_;
  /// The added instances that have one. Of those with the same, the oldest is first.
  std::multimap<std::string, Record*> uids_;
  /// The last state gave a whole list, which may outlive its design.
  bool is_whole_ = false;
  std::optional<Restore> restore_;
};

}  // namespace coppice::detail
