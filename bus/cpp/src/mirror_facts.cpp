#include <algorithm>
#include <utility>

#include "mirror.h"

// This file takes facts from the log: steps 2 and 3 in ledger.h.
//
// An unmatched fact is one for which the service found no instance in its design. It is passed over unless it is an
// echo, which means that this shard's build has the instance and has already changed it.
namespace coppice::detail {
namespace {

void PutBack(Instance& instance, const Instance& designed, events::InstancePart part) {
  switch (part) {
    case events::InstancePart::to:
      instance.at = designed.at;
      break;
    case events::InstancePart::rotation:
      instance.rotation = designed.rotation;
      break;
    case events::InstancePart::scale:
      instance.scale = designed.scale;
      break;
    case events::InstancePart::custom:
      instance.custom = designed.custom;
      break;
    case events::InstancePart::animation:
      instance.animation = designed.animation;
      break;
    case events::InstancePart::unspecified:
      break;
  }
}

}  // namespace

void Mirror::Apply(const events::InstanceRemoved& fact, bool is_own) {
  Record* record = Find(KeyIn(fact));
  if (record == nullptr) {
    return;
  }
  const bool is_echo = is_own && Acknowledge(*record, Edit::Kind::kRemove, {});
  if (is_echo || !fact.unmatched) {
    ledger_.Confirm(*record, Gone(*record));
  }
  Reconcile(*record);
}

// It also takes a revival, which is how the log shows an addition that took a removed skinned instance's id.
void Mirror::Apply(const events::InstanceChanged& fact, bool is_own) {
  Record* record = Find(KeyIn(fact));
  if (record == nullptr && fact.revived && !fact.unmatched) {
    // The service's design has the instance, and this build's doesn't.
    record = &NewRecord();
    record->confirmed.key = KeyIn(fact);
    record->confirmed.instance.at = PlaceOrNowhere(fact.at);
    record->confirmed.instance.id = fact.id;
    foreign_[record->confirmed.key] = record;
  }
  if (record == nullptr) {
    return;
  }
  const InstanceChange parts = PartsIn(fact, fact.to);
  Standing now = Changed(*record, fact, parts);

  const bool is_echo = is_own && Acknowledge(*record, fact.revived ? Edit::Kind::kAdd : Edit::Kind::kChange, parts);
  if (is_own && !is_echo && fact.revived) {
    // The tracker predicted a new instance, and the service revived an old one.
    AbandonAddition(record->confirmed.instance.id);
  }
  if (is_echo || !fact.unmatched) {
    ledger_.Confirm(*record, std::move(now));
  }
  Reconcile(*record);
}

void Mirror::Apply(const events::InstanceAdded& fact, bool is_own) {
  const Key key{PlaceOrNowhere(fact.at), fact.nth, true};
  // If this is another shard's, the service will leave the game's addition out, and apply its later edits to this one.
  Record* record = OldestWithUid(fact.uid, &Record::AwaitsAddition);
  if (record == nullptr && is_own) {
    // An addition names no instance, so its echo is known by its place alone.
    record = ledger_.OldestPendingAddition(key.at, fact.uid);
  }
  if (record != nullptr) {
    ledger_.DropPending(*record, 1);
  } else if (fact.unmatched) {
    return;
  } else {
    // If it is the shard's own, the tracker predicted a revival, and the service made a new instance.
    AbandonAddition(is_own ? fact.id : std::nullopt);
    record = &NewRecord();
  }
  NoteUid(*record, fact.uid);
  Standing now{true, key, {}};
  now.instance.id = fact.id;
  SetParts(now.instance, PartsIn(fact, fact.at));
  ledger_.Confirm(*record, std::move(now));
  Reconcile(*record);
}

void Mirror::Apply(const events::UndoneChange& entry, bool is_delisted) {
  Record* record = entry.unmatched ? nullptr : Find(KeyIn(entry));
  if (record != nullptr) {
    ledger_.Confirm(*record, is_delisted ? Gone(*record) : Undone(*record));
    Reconcile(*record);
  }
}

// Returns an instance's status after a change, of which `parts` holds the new values.
Standing Mirror::Changed(const Record& record, const events::InstanceChanged& fact, const InstanceChange& parts) const {
  Standing now = record.confirmed;
  SetParts(now.instance, parts);
  now.stands = now.stands || fact.revived;
  if (design_->Has(record.id) && !is_whole_) {
    for (const events::InstancePart part : fact.as_designed) {
      PutBack(now.instance, design_->At(record.id), part);
    }
  }
  if (fact.added && parts.to) {
    // An added instance's key goes with it when it moves.
    now.key.at = *parts.to;
    now.key.nth = fact.to_nth;
  }
  return now;
}

// Drops the pending edits that one of the shard's own facts settles, and says whether the fact is the echo of one.
//
// Facts come in the order of the edits, so the service has left out any edit before the echoed one. If the fact echoes
// none, the service has read the edits otherwise than the tracker did. All are then dropped, and the log's word stands.
bool Mirror::Acknowledge(Record& record, Edit::Kind kind, const InstanceChange& parts) {
  for (std::size_t i = 0; i < record.pending.size(); ++i) {
    const Edit& edit = *record.pending[i];
    if (edit.kind == kind && (kind != Edit::Kind::kChange || IsSame(edit.parts, parts))) {
      ledger_.DropPending(record, i + 1);
      return true;
    }
  }
  ledger_.DropAllPending(record);
  return false;
}

// Drops the game's addition of a skinned instance, when the tracker predicted wrongly whether it would take a removed
// one's place.
void Mirror::AbandonAddition(std::optional<std::int32_t> skinned_id) {
  for (std::size_t id = 0; skinned_id && id < records_.Size(); ++id) {
    Record* record = records_[id].get();
    if (record != nullptr && record->AwaitsAddition() && record->pending.front()->skinned_id == skinned_id) {
      ledger_.DropAllPending(*record);
      Reconcile(*record);
      return;
    }
  }
}

}  // namespace coppice::detail
