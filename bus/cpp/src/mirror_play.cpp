#include <algorithm>

#include "mirror.h"

// This file takes the game's edits: step 1 in ledger.h.
namespace coppice::detail {
namespace {

/// The service leaves out an edit with NaN or infinity in it, so such a one must not be left pending.
bool HasFiniteParts(const InstanceChange& parts) {
  const auto is_finite = [](float number) { return IsFinite(number); };
  return IsFinite(parts.to.value_or(Vec3())) && IsFinite(parts.rotation.value_or(Quat())) &&
         IsFinite(parts.scale.value_or(Scale())) && std::all_of(parts.custom.begin(), parts.custom.end(), is_finite);
}

}  // namespace

events::InstanceKey Mirror::KeyAt(std::size_t index) const {
  const InstanceId id = order_->At(index);
  const Key key = NextKeyOf(id);
  events::InstanceKey message;
  message.at = ListOf(key.at);
  message.nth = key.nth;
  message.added = key.is_added;
  if (!design_->Has(id)) {
    message.uid = records_[id]->uid;
  } else if (design_->SharesItsPlace(id)) {
    message.id = design_->At(id).id;
  }
  return message;
}

std::optional<std::size_t> Mirror::IndexOf(const events::InstanceKey& key) const {
  const Key plain = KeyIn(key);
  const Record* record = nullptr;
  if (!key.uid.empty()) {
    record = OldestWithUid(key.uid, &Record::WillStand);
  } else if (key.added) {
    const Ledger::Stack stack = ledger_.PredictedStack(plain.at);
    record = key.nth < stack.size() ? stack[key.nth] : nullptr;
  } else if (foreign_.count(plain) > 0) {
    record = foreign_.at(plain);
  } else {
    const std::optional<InstanceId> id = FindDesigned(plain);
    return id ? order_->IndexOf(*id) : std::nullopt;
  }
  return record == nullptr ? std::nullopt : order_->IndexOf(record->id);
}

// Returns the key by which the game's next event must name an instance.
Key Mirror::NextKeyOf(InstanceId id) const {
  if (design_->Has(id)) {
    return {design_->At(id).at, design_->NthOf(id), false};
  }
  const Record& record = *records_[id];
  if (record.pending.empty() || !record.confirmed.key.is_added) {
    return record.confirmed.key;
  }
  // That event will be logged after the pending ones, so it needs the key that they lead to.
  const Ledger::Stack stack = ledger_.PredictedStack(record.shown.at);
  const auto found = std::find(stack.begin(), stack.end(), &record);
  return {record.shown.at, found == stack.end() ? 0 : static_cast<std::uint32_t>(found - stack.begin()), true};
}

void Mirror::NoteRemoval(std::size_t index, std::uint64_t generation) {
  Record& record = RecordOf(order_->At(index));
  // An addition that was never valid has nothing to remove. A restore may have yet to say whether another one has.
  const bool is_undecided = restore_ && !IsReconciling();
  if (record.WillStand() || is_undecided) {
    ledger_.AddPending({&record, Edit::Kind::kRemove, NextKeyOf(record.id), {}, {}, generation});
  }
  order_->Remove(index);
}

void Mirror::NoteChange(std::size_t index, const InstanceChange& parts, std::uint64_t generation) {
  if (!HasFiniteParts(parts)) {
    NoteInvalidChange(index);
    return;
  }
  Record& record = RecordOf(order_->At(index));
  ledger_.AddPending({&record, Edit::Kind::kChange, NextKeyOf(record.id), parts, {}, generation});
  SetParts(record.shown, parts);
}

void Mirror::NoteInvalidChange(std::size_t index) { RecordOf(order_->At(index)).is_astray = true; }

void Mirror::NoteAddition(const Instance& instance, const std::string& uid, std::uint64_t generation) {
  // In the middle of a restore, the list and the prediction may not agree on whether the uid is taken.
  const auto has_it = [this](const auto& entry) {
    return entry.second->WillStand() || order_->IndexOf(entry.second->id);
  };
  const auto [first, last] = uids_.equal_range(uid);
  if (std::any_of(first, last, has_it)) {
    list_.Remove(order_->Size());
    return;
  }
  Record& record = PredictAddition(instance, uid, generation);
  record.shown = instance;
  order_->Append(record.id);
}

// Makes an addition pending, on the record that the service is expected to give it to.
Record& Mirror::PredictAddition(const Instance& instance, const std::string& uid, std::uint64_t generation) {
  const InstanceChange parts{instance.at,     instance.rotation,  instance.scale,
                             instance.custom, instance.animation, instance.values};
  const std::optional<InstanceId> skinned = instance.id ? design_->WithSkinnedId(*instance.id) : std::nullopt;
  // The service will revive the design instance that had this id.
  const bool revives = skinned && !order_->IndexOf(*skinned) && uid.empty();
  Record& record = revives ? RecordOf(*skinned) : NewRecord();
  if (!revives) {
    record.confirmed.key = {instance.at, 0, true};
  }
  // An addition that will never be logged still has an index in the list, and so needs its record.
  if (revives || HasFiniteParts(parts)) {
    ledger_.AddPending({&record, Edit::Kind::kAdd, record.confirmed.key, parts, instance.id, generation});
    NoteUid(record, uid);
  }
  return record;
}

}  // namespace coppice::detail
