#include "mirror.h"

#include <algorithm>
#include <utility>

namespace coppice::detail {

Mirror::Mirror(std::shared_ptr<const Designed> design, Removal removal, InstanceList& list)
    : design_(std::move(design)), list_(list), order_(Order::For(removal)) {
  records_.GrowTo(design_->Size());
  for (InstanceId id = 0; id < design_->Size(); ++id) {
    order_->Append(id);
  }
}

// A design instance gets its record when it is first touched.
Record& Mirror::RecordOf(InstanceId id) {
  std::unique_ptr<Record>& record = records_[id];
  if (!record) {
    record = std::make_unique<Record>();
    record->id = id;
    record->confirmed = AsDesigned(id);
    record->shown = design_->At(id);
  }
  return *record;
}

// Makes the record of an instance that the design lacks.
Record& Mirror::NewRecord() {
  auto id = static_cast<InstanceId>(records_.Size());
  if (free_ids_.empty()) {
    records_.GrowTo(records_.Size() + 1);
  } else {
    id = free_ids_.back();
    free_ids_.pop_back();
  }
  records_[id] = std::make_unique<Record>();
  records_[id]->id = id;
  return *records_[id];
}

// Returns the record of the instance that the log names by a key, or null if this build lacks it.
Record* Mirror::Find(const Key& key) {
  if (key.is_added) {
    return ledger_.Confirmed(key);
  }
  const auto foreign = foreign_.find(key);
  if (foreign != foreign_.end()) {
    return foreign->second;
  }
  const std::optional<InstanceId> id = FindDesigned(key);
  return id ? &RecordOf(*id) : nullptr;
}

std::optional<InstanceId> Mirror::FindDesigned(const Key& key) const {
  const Designed::Stack stack = key.is_added ? Designed::Stack{} : design_->StackAt(key.at);
  return key.nth < stack.size ? std::optional(stack.ids[key.nth]) : std::nullopt;
}

Standing Mirror::AsDesigned(InstanceId id) const {
  return {true, {design_->At(id).at, design_->NthOf(id), false}, design_->At(id)};
}

// Returns an instance's status without play: as designed, or absent.
Standing Mirror::Undone(const Record& record) const {
  return design_->Has(record.id) ? AsDesigned(record.id) : Standing{false, record.confirmed.key, {}};
}

// A removed instance loses its changes.
Standing Mirror::Gone(const Record& record) const {
  Standing gone = Undone(record);
  gone.stands = false;
  return gone;
}

// Makes the list hold the prediction for an instance, after its confirmed status may have changed. It may end the
// record.
void Mirror::Reconcile(Record& record) {
  while (!record.pending.empty() && !record.pending.front()->Applies()) {
    ledger_.DropPending(record, 1);
  }

  Instance wanted = record.Predicted();
  const std::optional<std::size_t> index = order_->IndexOf(record.id);
  if (index && !record.WillStand()) {
    order_->Remove(*index);
    list_.Remove(*index);
  } else if (!index && record.WillStand()) {
    order_->Append(record.id);
    list_.Add(wanted);
  } else if (index && (record.is_astray || !IsSame(wanted, record.shown))) {
    list_.Set(*index, wanted);
  }
  record.shown = std::move(wanted);
  record.is_astray = false;

  if (record.pending.empty()) {
    ReleaseIfUntouched(record);
  }
}

// Forgets a record that says no more than the design does, so that the records grow only with what differs.
void Mirror::ReleaseIfUntouched(Record& record) {
  const InstanceId id = record.id;
  if (design_->Has(id)) {
    if (record.confirmed.stands && IsSame(record.confirmed.instance, design_->At(id))) {
      records_[id].reset();
    }
    return;
  }
  if (record.confirmed.stands) {
    return;
  }
  const auto foreign = foreign_.find(record.confirmed.key);
  if (foreign != foreign_.end() && foreign->second == &record) {
    foreign_.erase(foreign);
  }
  DropUid(record);
  records_[id].reset();
  free_ids_.push_back(id);
}

// An added instance with a uid is named by that, so its key needs no predicting. What can go wrong is its addition,
// which the service leaves out if the uid exists. The game's instance and the log's are then one and the same.
//
// The game may add, remove and add a uid again before it hears of any of that, so one uid can have several records.
// Each of their additions meets one in the log: itself, or the one that it was left out for. So every addition of the
// uid that arrives, from any shard, settles the oldest that is pending.

Record* Mirror::OldestWithUid(const std::string& uid, bool (Record::*holds)() const) const {
  const auto [first, last] = uids_.equal_range(uid);
  const auto found = std::find_if(first, last, [holds](const auto& entry) { return (entry.second->*holds)(); });
  return found == last ? nullptr : found->second;
}

void Mirror::NoteUid(Record& record, const std::string& uid) {
  if (record.uid == uid) {
    return;
  }
  DropUid(record);
  record.uid = uid;
  if (!uid.empty()) {
    uids_.emplace(uid, &record);
  }
}

void Mirror::DropUid(const Record& record) {
  const auto [first, last] = uids_.equal_range(record.uid);
  const auto found = std::find_if(first, last, [&record](const auto& entry) { return entry.second == &record; });
  if (found != last) {
    uids_.erase(found);
  }
}

}  // namespace coppice::detail
