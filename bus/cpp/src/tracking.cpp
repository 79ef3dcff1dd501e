#include "tracking.h"

#include "checks.h"
#include "convert.h"
#include "visit.h"

namespace coppice::detail {
namespace {

template <class Message>
void SetKey(Message& message, const ComponentName& name, events::InstanceKey&& key) {
  message.actor = name.first;
  message.component = name.second;
  message.at = std::move(key.at);
  message.nth = key.nth;
  message.added = key.added;
  message.id = key.id;
  message.uid = std::move(key.uid);
}

/// Takes an Instance or an InstanceChange.
template <class Message, class Parts>
void SetLooks(Message& message, const Parts& parts) {
  message.rotation = ListOf(parts.rotation);
  message.scale = ListOf(parts.scale);
  message.custom = parts.custom;
  message.animation = parts.animation;
  message.values = parts.values;
}

/// The mirror's own steps are so short that several make one of the agenda's. What the list does may take any time.
Progress ContinueUpToTheList(Mirror& mirror) {
  constexpr int kMostSteps = 16;
  for (int step = 0; step < kMostSteps; ++step) {
    const bool may_call_the_list = mirror.IsReconciling();
    const bool has_more = mirror.ContinueRestore();
    if (!has_more || may_call_the_list) {
      return has_more ? Progress::kMore : Progress::kDone;
    }
  }
  return Progress::kMore;
}

}  // namespace

LazyMirror::LazyMirror(LazyMirror& other, std::vector<Instance> contents) : recipe_(other.recipe_), is_ready_(true) {
  InstanceList& list = *this;
  mirror_ = std::make_unique<Mirror>(other.Get().Design(), recipe_.removal, list, std::move(contents));
}

Mirror& LazyMirror::Get() {
  if (IsReady()) {
    return *mirror_;
  }
  const std::lock_guard lock(mutex_);
  if (!mirror_) {
    for (Instance& instance : design_) {
      instance = ToCoppice(recipe_.space, std::move(instance));
    }
    InstanceList& list = *this;
    auto design = std::make_shared<const Designed>(std::move(design_), recipe_.tolerance);
    mirror_ = std::make_unique<Mirror>(std::move(design), recipe_.removal, list);
    is_ready_.store(true, std::memory_order_release);
  }
  return *mirror_;
}

void LazyMirror::Add(const Instance& instance) {
  is_calling_ = true;
  recipe_.list->Add(FromCoppice(recipe_.space, instance));
  is_calling_ = false;
}

void LazyMirror::Set(std::size_t index, const Instance& instance) {
  is_calling_ = true;
  recipe_.list->Set(index, FromCoppice(recipe_.space, instance));
  is_calling_ = false;
}

void LazyMirror::Remove(std::size_t index) {
  is_calling_ = true;
  recipe_.list->Remove(index);
  is_calling_ = false;
}

void Tracking::Untrack() {
  if (IsActive()) {
    visit_->Untrack(name_.first, name_.second);
  }
}

std::shared_ptr<LazyMirror> Tracking::Detach() {
  visit_ = nullptr;
  return std::move(mirror_);
}

Result<> Tracking::CheckUse(std::optional<std::size_t> index) const {
  const auto fail = [this](std::string_view code, const std::string& cause) {
    return Error(code, name_.first + "/" + name_.second + ": " + cause);
  };
  if (!IsActive()) {
    return fail(codes::kClosed, "its tracking has ended, along with its level, its actor or itself");
  }
  if (syncs_begun_ != syncs_adopted_) {
    return fail(codes::kInvalid, "it is being synced; wait for that, or Sync again if it has failed");
  }
  if (mirror_->IsCallingTheList()) {
    return fail(codes::kInvalid, "this is the client's own change to the list; don't report those");
  }
  const std::size_t size = mirror_->Get().Size();
  if (index && *index >= size) {
    return fail(codes::kInvalid, "index " + std::to_string(*index) + " is beyond the " + std::to_string(size) +
                                     " instances that the tracker knows; tell it of every change, or Sync");
  }
  return {};
}

Report Tracking::Removed(std::size_t index) {
  const Result<> usable = CheckUse(index);
  if (!usable) {
    return Report(usable.error());
  }
  Mirror& mirror = mirror_->Get();
  events::Event event;
  SetKey(event.mutable_instance_removed(), name_, mirror.KeyAt(index));
  mirror.NoteRemoval(index, visit_->Generation());
  return visit_->ReportOf(std::move(event));
}

Report Tracking::Changed(std::size_t index, InstanceChange change) {
  const Result<> usable = CheckUse(index);
  if (!usable) {
    return Report(usable.error());
  }
  Mirror& mirror = mirror_->Get();
  const InstanceChange parts = ToCoppice(visit_->GameSpace(), std::move(change));
  events::Event event;
  events::InstanceChanged& changed = event.mutable_instance_changed();
  SetKey(changed, name_, mirror.KeyAt(index));
  SetLooks(changed, parts);
  changed.to = ListOf(parts.to);
  Report report = visit_->ReportOf(std::move(event));
  // A malformed or empty change will never be logged, so it must not be left pending.
  if (CheckEvent(report.event()) && !IsSame(parts, {})) {
    mirror.NoteChange(index, parts, visit_->Generation());
  } else {
    mirror.NoteInvalidChange(index);
  }
  return report;
}

Report Tracking::Added(Instance instance, const std::string& uid) {
  const Result<> usable = CheckUse();
  if (!usable) {
    return Report(usable.error());
  }
  instance = ToCoppice(visit_->GameSpace(), std::move(instance));
  events::Event event;
  events::InstanceAdded& added = event.mutable_instance_added();
  added.actor = name_.first;
  added.component = name_.second;
  added.at = ListOf(instance.at);
  added.id = instance.id;
  added.uid = uid;
  SetLooks(added, instance);
  mirror_->Get().NoteAddition(instance, uid, visit_->Generation());
  return visit_->ReportOf(std::move(event));
}

Report Tracking::Cleared() {
  const Result<> usable = CheckUse();
  if (!usable) {
    return Report(usable.error());
  }
  Mirror& mirror = mirror_->Get();
  while (mirror.Size() > 0) {
    mirror.NoteRemoval(mirror.Size() - 1, visit_->Generation());
  }
  events::Event event;
  event.mutable_instances_cleared() = {name_.first, name_.second};
  return visit_->ReportOf(std::move(event));
}

std::optional<events::InstanceKey> Tracking::KeyAt(std::size_t index) const {
  if (!CheckUse(index)) {
    return std::nullopt;
  }
  events::InstanceKey key = mirror_->Get().KeyAt(index);
  key.actor = name_.first;
  key.component = name_.second;
  return key;
}

std::optional<std::size_t> Tracking::IndexOf(const events::InstanceKey& key) const {
  if (!CheckUse() || key.actor != name_.first || key.component != name_.second) {
    return std::nullopt;
  }
  return mirror_->Get().IndexOf(key);
}

Mirror* Tracking::MirrorForFact(std::uint64_t seq) const {
  return IsActive() && syncs_begun_ == syncs_adopted_ && seq > restored_ ? &mirror_->Get() : nullptr;
}

void Tracking::Restore(std::vector<const events::ComponentState*> saved, std::uint64_t seq, Agenda& agenda) {
  agenda.Add([self = shared_from_this(), saved = std::move(saved), seq, has_begun = false]() mutable {
    if (!self->IsActive() || self->syncs_begun_ != self->syncs_adopted_) {
      return Progress::kDone;
    }
    if (!self->IsReady()) {
      return Progress::kWaiting;
    }
    Mirror& mirror = self->mirror_->Get();
    if (!has_begun) {
      has_begun = true;
      self->restored_ = seq;
      self->wants_state_ = false;
      mirror.BeginRestore(std::move(saved), self->visit_->Generation());
    }
    return ContinueUpToTheList(mirror);
  });
}

Result<SyncOrder> Tracking::BeginSync(std::vector<Instance> contents) {
  if (!IsActive()) {
    return CheckUse().error();
  }
  ++syncs_begun_;
  return SyncOrder{weak_from_this(), syncs_begun_, visit_->LevelName(), name_,
                   visit_->Epoch(),  mirror_,      std::move(contents)};
}

void Tracking::Adopt(std::uint64_t sync, std::shared_ptr<LazyMirror>& mirror) {
  if (IsActive() && sync == syncs_begun_) {
    syncs_adopted_ = sync;
    wants_state_ = true;
    mirror_.swap(mirror);
  }
}

}  // namespace coppice::detail
