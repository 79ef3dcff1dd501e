#include "ledger.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "convert.h"

namespace coppice::detail {
namespace {

/// Says whether an instance takes up an nth among the added instances of its place.
bool HoldsNth(const Standing& standing) { return standing.stands && standing.key.is_added; }

void PutAt(Ledger::Stack& stack, std::size_t nth, Record* record) {
  stack.resize(std::max(stack.size(), nth + 1));
  stack[nth] = record;
}

template <class Parts>
auto LooksOf(const Parts& parts) {
  return std::tie(parts.rotation, parts.scale, parts.custom, parts.animation, parts.values);
}

}  // namespace

bool Key::operator<(const Key& other) const {
  if (at != other.at) {
    return PlaceOrder()(at, other.at);
  }
  return std::tie(nth, is_added) < std::tie(other.nth, other.is_added);
}

void SetParts(Instance& instance, const InstanceChange& parts) {
  instance.at = parts.to.value_or(instance.at);
  if (parts.rotation) {
    instance.rotation = parts.rotation;
  }
  if (parts.scale) {
    instance.scale = parts.scale;
  }
  if (!parts.custom.empty()) {
    instance.custom = parts.custom;
  }
  if (parts.animation) {
    instance.animation = parts.animation;
  }
  Merge(instance.values, parts.values);
}

bool IsSame(const Instance& a, const Instance& b) { return a.at == b.at && a.id == b.id && LooksOf(a) == LooksOf(b); }

bool IsSame(const InstanceChange& a, const InstanceChange& b) { return a.to == b.to && LooksOf(a) == LooksOf(b); }

bool Edit::Applies() const {
  const Standing& confirmed = record->confirmed;
  if (kind == Kind::kAdd) {
    return !confirmed.stands;
  }
  return confirmed.stands && (confirmed.key == key || !record->uid.empty());
}

std::vector<Vec3> Edit::Places() const {
  // A design instance keeps its key wherever it goes.
  if (!key.is_added) {
    return {};
  }
  if (kind != Kind::kChange) {
    return {key.at};
  }
  if (!parts.to || ArrivesAt(key.at)) {
    return {};
  }
  return {key.at, *parts.to};
}

Instance Record::Predicted() const {
  Instance instance = confirmed.instance;
  for (const std::unique_ptr<Edit>& edit : pending) {
    SetParts(instance, edit->parts);
    if (edit->skinned_id) {
      instance.id = edit->skinned_id;
    }
  }
  return instance;
}

void Ledger::Confirm(Record& record, Standing now) {
  const Key& old = record.confirmed.key;
  if (HoldsNth(record.confirmed) && Confirmed(old) == &record) {
    Stack& stack = stacks_[old.at];
    stack[old.nth] = nullptr;
    while (!stack.empty() && stack.back() == nullptr) {
      stack.pop_back();
    }
    if (stack.empty()) {
      stacks_.erase(old.at);
    }
  }
  record.confirmed = std::move(now);
  if (HoldsNth(record.confirmed)) {
    PutAt(stacks_[record.confirmed.key.at], record.confirmed.key.nth, &record);
  }
}

void Ledger::AddPending(Edit edit) {
  Record& record = *edit.record;
  const Edit* added = record.pending.emplace_back(std::make_unique<Edit>(std::move(edit))).get();
  for (const Vec3& place : added->Places()) {
    pending_at_[place].push_back(added);
  }
}

void Ledger::DropPending(Record& record, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Edit* edit = record.pending[i].get();
    for (const Vec3& place : edit->Places()) {
      std::vector<const Edit*>& edits = pending_at_[place];
      edits.erase(std::find(edits.begin(), edits.end(), edit));
      if (edits.empty()) {
        pending_at_.erase(place);
      }
    }
  }
  record.pending.erase(record.pending.begin(), record.pending.begin() + static_cast<std::ptrdiff_t>(count));
}

Record* Ledger::Confirmed(const Key& key) const {
  const auto stack = stacks_.find(key.at);
  return stack != stacks_.end() && key.nth < stack->second.size() ? stack->second[key.nth] : nullptr;
}

Record* Ledger::OldestPendingAddition(const Vec3& place, const std::string& uid) const {
  const auto edits = pending_at_.find(place);
  if (edits == pending_at_.end()) {
    return nullptr;
  }
  for (const Edit* edit : edits->second) {
    if (edit->kind == Edit::Kind::kAdd && edit->record->uid == uid) {
      return edit->record;
    }
  }
  return nullptr;
}

Ledger::Stack Ledger::PredictedStack(const Vec3& place) const {
  const auto confirmed = stacks_.find(place);
  Stack stack = confirmed == stacks_.end() ? Stack() : confirmed->second;
  const auto edits = pending_at_.find(place);
  if (edits == pending_at_.end()) {
    return stack;
  }
  for (const Edit* edit : edits->second) {
    std::replace(stack.begin(), stack.end(), edit->record, static_cast<Record*>(nullptr));
    if (edit->ArrivesAt(place)) {
      const auto lowest_free = std::find(stack.begin(), stack.end(), nullptr);
      PutAt(stack, static_cast<std::size_t>(lowest_free - stack.begin()), edit->record);
    }
  }
  return stack;
}

}  // namespace coppice::detail
