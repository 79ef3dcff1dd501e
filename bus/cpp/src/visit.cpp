#include "visit.h"

#include <algorithm>
#include <utility>

#include "follower.h"
#include "streaming.h"

namespace coppice::detail {
namespace {

/// A design of up to so many instances is indexed sooner than another thread could be woken.
constexpr std::size_t kSmallDesign = 64;

class DeafListener final : public LevelListener {
  void OnLost(const Error& /*cause*/) override {}
};

}  // namespace

Visit::Visit(Follower& follower, std::string level, LevelListener& listener, Space space)
    : follower_(&follower),
      level_(std::move(level)),
      listener_(listener),
      space_(space),
      actors_(std::make_shared<Actors>(*this)) {}

LevelListener& Visit::Listener() {
  static DeafListener deaf;
  return IsActive() ? listener_ : deaf;
}

void Visit::End() {
  if (!IsActive()) {
    return;
  }
  auto mirrors = std::make_shared<std::vector<std::shared_ptr<LazyMirror>>>();
  for (const auto& [name, tracking] : trackers_) {
    mirrors->push_back(tracking->Detach());
  }
  trackers_.clear();
  Follower& follower = *std::exchange(follower_, nullptr);
  follower.Discard(std::move(mirrors));
  follower.Retire(shared_from_this());
}

void Visit::Lose(const Error& cause) {
  if (IsActive()) {
    End();
    listener_.OnLost(cause);
  }
}

std::shared_ptr<Tracking> Visit::Track(Component component, InstanceList& list, Removal removal, double tolerance) {
  const bool is_small = component.instances.size() <= kSmallDesign;
  auto mirror = std::make_shared<LazyMirror>(LazyMirror::Recipe{&list, space_, removal, tolerance},
                                             std::move(component.instances));
  if (is_small) {
    mirror->Get();
  } else {
    follower_->Prepare(mirror);
  }
  const ComponentName name{component.actor, component.name};
  Untrack(component.actor, component.name);
  auto tracking = std::make_shared<Tracking>(*this, name, std::move(mirror));
  trackers_[name] = tracking;
  const bool is_newborn = newborn_ != nullptr && *newborn_ == component.actor;
  if (epoch_ && !is_newborn && !actors_->IsNew(component.actor, component.name)) {
    AskForState(component.actor, *tracking);
  }
  return tracking;
}

Report Visit::ReportOf(events::Event event) const {
  event.level = level_;
  Report report(std::move(event));
  report.made_in_ = epoch_;
  return report;
}

Report Visit::Played(events::Event event) {
  Report report = ReportOf(std::move(event));
  report.prediction_ = actors_->Predict(report.event());
  if (!report.prediction_) {
    return report;
  }
  const std::string& actor = report.prediction_->actor;
  if (EndsActor(report.event())) {
    Untrack(actor);
  } else if (const events::ComponentRemoved* removed = report.event().component_removed()) {
    Untrack(actor, removed->component);
  }
  // The game may have tracked what it made before it reported that.
  if (report.event().actor_spawned() != nullptr || report.event().component_added() != nullptr) {
    for (const ComponentName& name : ComponentsOf(actor)) {
      Tracking& tracking = *trackers_[name];
      tracking.SetWantsState(tracking.WantsState() && !actors_->IsNew(actor, name.second));
    }
  }
  return report;
}

void Visit::Reload() {
  actors_->GiveUpUnsent();
  follower_->Refresh(level_, {}, Snapshot::Scope::kLevels);
}

void Visit::NoteOutcome(Prediction& prediction, std::uint64_t seq, bool has_failed) {
  prediction.answered_at = seq;
  prediction.has_failed = has_failed;
  if (has_failed) {
    RefreshActor(prediction.actor);
  } else {
    SettleAt(seq, prediction.actor);
  }
}

void Visit::Settle(const std::string& actor, std::uint64_t seq) {
  // Otherwise the first state will do it.
  if (IsActive() && epoch_) {
    actors_->Settle(actor, seq);
  }
}

void Visit::SettleAt(std::uint64_t seq, const std::string& actor) {
  if (IsActive()) {
    follower_->SettleAt(seq, weak_from_this(), actor);
  }
}

bool Visit::MayHearUpTo(std::uint64_t seq) const {
  return IsActive() && seq > std::max(restored_, follower_->Passed());
}

std::vector<ComponentName> Visit::ComponentsOf(const std::string& actor) const {
  std::vector<ComponentName> names;
  for (auto next = trackers_.lower_bound({actor, ""}); next != trackers_.end() && next->first.first == actor; ++next) {
    names.push_back(next->first);
  }
  return names;
}

void Visit::Untrack(const std::string& actor) {
  for (const ComponentName& name : ComponentsOf(actor)) {
    Untrack(actor, name.second);
  }
}

void Visit::Untrack(const std::string& actor, const std::string& component) {
  const auto found = trackers_.find({actor, component});
  if (found != trackers_.end()) {
    follower_->Discard(found->second->Detach());
    trackers_.erase(found);
  }
}

void Visit::RefreshActor(const std::string& actor) {
  if (IsActive()) {
    stale_actors_.insert(actor);
    follower_->NoteNeedOfStates(weak_from_this());
  }
}

void Visit::RefreshLists(const std::string& actor) {
  for (const ComponentName& name : ComponentsOf(actor)) {
    AskForState(actor, *trackers_[name]);
  }
}

void Visit::AskForState(const std::string& actor, Tracking& tracking) {
  tracking.SetWantsState(true);
  stale_lists_.insert(actor);
  follower_->NoteNeedOfStates(weak_from_this());
}

void Visit::AskForStates(Agenda& agenda) {
  auto lists = std::make_shared<std::vector<std::string>>();
  agenda.Add([this, lists] {
    if (stale_lists_.empty()) {
      return Progress::kDone;
    }
    // A restore may have reached the tracker since it asked.
    const std::string actor = std::move(stale_lists_.extract(stale_lists_.begin()).value());
    const std::vector<ComponentName> names = ComponentsOf(actor);
    const auto wants_state = [this](const ComponentName& name) { return trackers_[name]->WantsState(); };
    if (std::any_of(names.begin(), names.end(), wants_state)) {
      lists->push_back(actor);
    }
    return Progress::kMore;
  });
  agenda.Do([this, lists] {
    const std::set<std::string> actors = std::exchange(stale_actors_, {});
    if (IsActive() && !actors.empty()) {
      follower_->Refresh(level_, {actors.begin(), actors.end()}, Snapshot::Scope::kActors);
    }
    if (IsActive() && !lists->empty()) {
      follower_->Refresh(level_, std::move(*lists), Snapshot::Scope::kTrackers);
    }
  });
}

void Visit::Restore(const Snapshot& snapshot, const SavedLevel& saved, Agenda& agenda) {
  const std::uint64_t seq = snapshot.State().seq;
  const bool is_of_actors = snapshot.Covers() == Snapshot::Scope::kActors;
  if (is_of_actors && !epoch_) {
    return;
  }
  ++generation_;
  if (snapshot.Covers() == Snapshot::Scope::kLevels) {
    RestoreWhole(snapshot, saved, agenda);
    return;
  }
  agenda.ForEach(saved.order, [this, &saved, &agenda, seq, is_of_actors](const SavedActor* actor) {
    if (is_of_actors) {
      actors_->Restore(actor->name, *actor, seq);
    }
    for (const ComponentName& name : ComponentsOf(actor->name)) {
      if (is_of_actors || trackers_[name]->WantsState()) {
        RestoreTracker(name, saved, seq, agenda);
      }
    }
  });
}

// Actors come first, since the game tracks more components as it makes them.
void Visit::RestoreWhole(const Snapshot& snapshot, const SavedLevel& saved, Agenda& agenda) {
  const std::uint64_t seq = snapshot.State().seq;
  restored_ = seq;
  epoch_ = snapshot.State().epoch;
  is_loaded_ = false;
  Listener().OnLoading();

  actors_->RestoreUnlisted(saved, seq, agenda);
  agenda.ForEach(saved.order, [this, seq](const SavedActor* actor) { actors_->Restore(actor->name, *actor, seq); });
  agenda.ForEachKey(
      trackers_, [this, &saved, &agenda, seq](const ComponentName& name) { RestoreTracker(name, saved, seq, agenda); });
  agenda.Do([this, &snapshot, &saved] {
    is_loaded_ = true;
    Listener().OnLoaded(snapshot.State(), *saved.state);
  });
}

void Visit::RestoreTracker(const ComponentName& name, const SavedLevel& saved, std::uint64_t seq, Agenda& agenda) {
  // The state is about an earlier actor of this name.
  if (actors_->IsEnding(name.first)) {
    return;
  }
  const SavedActor& actor = saved.ActorNamed(name.first);
  const auto meshes = actor.components.find(name.second);
  std::vector<const events::ComponentState*> parts;
  if (meshes != actor.components.end()) {
    parts = meshes->second;
  }
  trackers_[name]->Restore(std::move(parts), seq, agenda);
}

void Visit::Apply(const events::Event& fact, bool is_own, Agenda& agenda) {
  if (!epoch_ || fact.seq <= restored_) {
    return;
  }
  const Arrivals arrivals = ArrivalsBy(fact);
  if (arrivals.level == level_) {
    for (const std::string& actor : arrivals.actors) {
      actors_->Expect(actor, fact.seq);
    }
  }
  if (fact.level == level_) {
    ApplyToLists(fact, is_own, agenda);
    actors_->Apply(fact, is_own, agenda);
  }
}

template <class Message, class Action>
void Visit::WithMirror(const Message& message, std::uint64_t seq, Agenda& agenda, Action apply) {
  const auto found = trackers_.find({message.actor, message.component});
  if (found == trackers_.end() || actors_->IsEnding(message.actor)) {
    return;
  }
  agenda.Add([tracking = found->second, seq, apply] {
    if (!tracking->IsReady()) {
      return Progress::kWaiting;
    }
    Mirror* mirror = tracking->MirrorForFact(seq);
    if (mirror != nullptr) {
      apply(*mirror);
    }
    return Progress::kDone;
  });
}

void Visit::ApplyToLists(const events::Event& fact, bool is_own, Agenda& agenda) {
  const std::uint64_t seq = fact.seq;
  const auto apply = [&](const auto* body) {
    WithMirror(*body, seq, agenda, [body, is_own](Mirror& mirror) { mirror.Apply(*body, is_own); });
  };
  const auto undo = [&](const events::ChangesUndone* decision, bool is_delisted) {
    agenda.ForEach(decision->instances, [this, &agenda, seq, is_delisted](const events::UndoneChange& entry) {
      WithMirror(entry, seq, agenda, [&entry, is_delisted](Mirror& mirror) { mirror.Apply(entry, is_delisted); });
    });
  };
  using Body = events::Event::BodyCase;
  switch (fact.body_case()) {
    case Body::instance_removed:
      return apply(fact.instance_removed());
    case Body::instance_changed:
      return apply(fact.instance_changed());
    case Body::instance_added:
      return apply(fact.instance_added());
    case Body::instances_regrown:
      return undo(fact.instances_regrown(), false);
    case Body::instances_reset:
      return undo(fact.instances_reset(), false);
    case Body::instances_delisted:
      return undo(fact.instances_delisted(), true);
    case Body::component_removed:
      // Its instances' removals came first. But edits of the game's that the service will leave out may be pending.
      return RefreshIfKept(*fact.component_removed(), agenda);
    case Body::level_built:
      return agenda.ForEach(fact.level_built()->ended_components,
                            [this, seq](const events::ComponentRemoved& ended) { EndUnlessSpared(ended, seq); });
    default:
      return;
  }
}

void Visit::RefreshIfKept(const events::ComponentRemoved& removed, Agenda& agenda) {
  agenda.Do([this, &removed] {
    const auto found = trackers_.find({removed.actor, removed.component});
    if (found != trackers_.end()) {
      AskForState(removed.actor, *found->second);
    }
  });
}

// The service spares a component that has gained an instance during the build.
void Visit::EndUnlessSpared(const events::ComponentRemoved& ended, std::uint64_t seq) {
  const auto found = trackers_.find({ended.actor, ended.component});
  const bool is_known = found != trackers_.end() && found->second->IsReady();
  const Mirror* mirror = is_known ? found->second->MirrorForFact(seq) : nullptr;
  if (mirror == nullptr) {
    RefreshActor(ended.actor);
  } else if (!mirror->HasAddedInstances()) {
    actors_->EndComponent(ended, seq);
  }
}

}  // namespace coppice::detail
