#include <algorithm>
#include <iterator>
#include <utility>

#include "mirror.h"

// A restore brings the list to a component's saved state, and touches only the entries that differ. It goes through
// its phases in small steps, between which the game may play:
//
//  1. Revert: take every record back to the design, and drop the edits from before the state.
//  2. Confirm what the state says on top of that. For a whole list, then delist the design instances that it lacks.
//  3. Release what is left of the restore's own index.
//  4. Reconcile every record. Only this phase calls the list.
//
// All along, order_ and each record's `shown` stay true to the list, so an index still leads to the right instance.
// An edit that is made once the state has come can't be in that state, and will be logged after it. So it stays
// pending, and the last phase drops it only if the state rules it out, as it would after another shard's fact.
namespace coppice::detail {
namespace {

/// How many ids without a record one step passes over.
constexpr std::size_t kIdsPerStep = 1024;

/// Its place is `unmoved` unless the state says that it has moved.
Instance SavedInstance(const events::InstanceState& saved, const Vec3& unmoved) {
  Instance instance;
  instance.at = unmoved;
  instance.id = saved.id;
  SetParts(instance, PartsIn(saved, saved.to));
  return instance;
}

}  // namespace

// As the service does, it pairs skinned instances by id wherever they stand, and the others by place.
Mirror::Mirror(std::shared_ptr<const Designed> design, Removal removal, InstanceList& list,
               std::vector<Instance> contents)
    : design_(std::move(design)), list_(list), order_(Order::For(removal)) {
  records_.GrowTo(design_->Size());
  std::vector<bool> is_paired(design_->Size());
  std::vector<std::optional<InstanceId>> pairs(contents.size());
  for (std::size_t i = 0; i < contents.size(); ++i) {
    const std::optional<InstanceId> id = contents[i].id ? design_->WithSkinnedId(*contents[i].id) : std::nullopt;
    if (id && !is_paired[*id]) {
      pairs[i] = id;
      is_paired[*id] = true;
    }
  }
  // By the id of the first instance in each place, how many of those there are spoken for.
  std::vector<std::uint32_t> passed(design_->Size());
  for (std::size_t i = 0; i < contents.size(); ++i) {
    const Designed::Stack stack = design_->StackAt(contents[i].at);
    while (!pairs[i] && stack.size > 0 && passed[stack.ids[0]] < stack.size) {
      const InstanceId id = stack.ids[passed[stack.ids[0]]];
      ++passed[stack.ids[0]];
      if (!is_paired[id]) {
        pairs[i] = id;
        is_paired[id] = true;
      }
    }
    Adopt(pairs[i] ? *pairs[i] : NewRecord().id, std::move(contents[i]));
  }
  // The restore looks only at records, and may have to put these back.
  for (InstanceId id = 0; id < design_->Size(); ++id) {
    if (!is_paired[id]) {
      RecordOf(id);
    }
  }
}

void Mirror::Adopt(InstanceId id, Instance shown) {
  order_->Append(id);
  if (!design_->Has(id) || !IsSame(shown, design_->At(id))) {
    RecordOf(id).shown = std::move(shown);
  }
}

void Mirror::BeginRestore(std::vector<const events::ComponentState*> saved, std::uint64_t generation) {
  is_whole_ = std::any_of(saved.begin(), saved.end(), [](const auto* part) { return part->whole_list; });
  restore_ = Restore();
  restore_->saved = std::move(saved);
  restore_->generation = generation;
  restore_->listed.resize(is_whole_ ? design_->Size() : 0);
}

bool Mirror::ContinueRestore() {
  Restore& restore = *restore_;
  switch (restore.phase) {
    case Restore::Phase::kRevert:
      VisitNextRecord(&Mirror::Revert, Restore::Phase::kConfirm);
      break;
    case Restore::Phase::kConfirm:
      ConfirmNextEntry();
      break;
    case Restore::Phase::kDelist:
      DelistNext();
      break;
    case Restore::Phase::kRelease:
      if (restore.unclaimed.empty()) {
        EnterPhase(Restore::Phase::kReconcile);
      } else {
        restore.unclaimed.erase(restore.unclaimed.begin());
      }
      break;
    case Restore::Phase::kReconcile:
      VisitNextRecord(&Mirror::Reconcile, Restore::Phase::kDone);
      break;
    case Restore::Phase::kDone:
      restore_.reset();
      break;
  }
  return restore_.has_value();
}

void Mirror::EnterPhase(Restore::Phase phase) {
  restore_->phase = phase;
  restore_->next = 0;
}

// It goes by id, so that equal states give equal lists.
void Mirror::VisitNextRecord(void (Mirror::*visit)(Record&), Restore::Phase after_the_last) {
  std::size_t& next = restore_->next;
  const std::size_t end = std::min(next + kIdsPerStep, records_.Size());
  while (next < end && !records_[next]) {
    ++next;
  }
  if (next == records_.Size()) {
    EnterPhase(after_the_last);
  } else if (next < end) {
    ++next;
    (this->*visit)(*records_[next - 1]);
  }
}

void Mirror::Revert(Record& record) {
  const auto is_older = [this](const auto& edit) { return edit->generation < restore_->generation; };
  const auto first_kept = std::partition_point(record.pending.begin(), record.pending.end(), is_older);
  ledger_.DropPending(record, static_cast<std::size_t>(first_kept - record.pending.begin()));
  ledger_.Confirm(record, Undone(record));
  if (design_->Has(record.id)) {
    return;
  }
  foreign_.erase(record.confirmed.key);
  if (!record.uid.empty()) {
    return;
  }
  if (record.pending.empty() && order_->IndexOf(record.id)) {
    restore_->unclaimed.emplace(record.shown.at, &record);
  } else if (!record.pending.empty() && !record.AwaitsAddition()) {
    // The state has it as it was before those edits, if at all.
    restore_->unclaimed.emplace(record.pending.front()->key.at, &record);
  }
}

void Mirror::ConfirmNextEntry() {
  Restore& restore = *restore_;
  if (restore.part == restore.saved.size()) {
    EnterPhase(Restore::Phase::kDelist);
    return;
  }
  const events::ComponentState& saved = *restore.saved[restore.part];
  std::size_t position = restore.next;
  ++restore.next;
  for (const std::vector<events::InstanceState>* list :
       {&saved.instances, &saved.removed, &saved.changed, &saved.added}) {
    if (position >= list->size()) {
      position -= list->size();
      continue;
    }
    const events::InstanceState& entry = (*list)[position];
    if (list == &saved.instances) {
      ConfirmListed(entry);
    } else if (list == &saved.added) {
      ConfirmUndesigned(entry, true);
    } else {
      ConfirmDesigned(entry, list == &saved.removed);
    }
    return;
  }
  ++restore.part;
  restore.next = 0;
}

// A design instance is in none of the ledger's stacks, so its status can be set directly.
void Mirror::ConfirmDesigned(const events::InstanceState& saved, bool is_removed) {
  Record* record = saved.added ? nullptr : Find(KeyIn(saved));
  if (record == nullptr) {
    return;
  }
  if (is_removed) {
    record->confirmed.stands = false;
    return;
  }
  SetParts(record->confirmed.instance, PartsIn(saved, saved.to));
  if (saved.id) {
    record->confirmed.instance.id = saved.id;
  }
}

// Takes an entry of a state that lists all that stands, rather than what differs from the design.
void Mirror::ConfirmListed(const events::InstanceState& saved) {
  const std::optional<InstanceId> id = is_whole_ ? FindDesigned(KeyIn(saved)) : std::nullopt;
  if (!id || restore_->listed[*id]) {
    // The build has no such instance, or an earlier one of the list has matched it.
    ConfirmUndesigned(saved, saved.added);
    return;
  }
  restore_->listed[*id] = true;
  Instance instance = SavedInstance(saved, design_->At(*id).at);
  if (!IsSame(instance, design_->At(*id))) {
    RecordOf(*id).confirmed.instance = std::move(instance);
  }
}

void Mirror::DelistNext() {
  Restore& restore = *restore_;
  if (restore.next == restore.listed.size()) {
    EnterPhase(Restore::Phase::kRelease);
    return;
  }
  if (!restore.listed[restore.next]) {
    RecordOf(static_cast<InstanceId>(restore.next)).confirmed.stands = false;
  }
  ++restore.next;
}

// Takes an instance that this build's design lacks.
void Mirror::ConfirmUndesigned(const events::InstanceState& saved, bool is_added) {
  const Key key{PlaceOrNowhere(saved.at), saved.nth, is_added};
  Standing now{true, key, SavedInstance(saved, key.at)};
  Record& record = Claim(now.instance.at, saved.uid);
  ledger_.Confirm(record, std::move(now));
  NoteUid(record, saved.uid);
  if (!is_added) {
    foreign_[key] = &record;
  }
}

// Returns the record for such an instance. If the list has one with its uid, or in its place and likewise without
// one, that keeps its index.
Record& Mirror::Claim(const Vec3& place, const std::string& uid) {
  Record* namesake = OldestWithUid(uid, &Record::HasPending);
  if (namesake == nullptr && uids_.count(uid) > 0) {
    namesake = std::prev(uids_.upper_bound(uid))->second;
  }
  if (namesake != nullptr) {
    // The service will leave out an addition of a uid that the state has.
    ledger_.DropPending(*namesake, namesake->AwaitsAddition() ? 1 : 0);
    return *namesake;
  }
  const auto entry = restore_->unclaimed.lower_bound(place);
  if (uid.empty() && entry != restore_->unclaimed.end() && entry->first == place) {
    Record& record = *entry->second;
    restore_->unclaimed.erase(entry);
    return record;
  }
  return NewRecord();
}

}  // namespace coppice::detail
