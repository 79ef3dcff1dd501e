#include "actors.h"

#include <algorithm>
#include <set>
#include <utility>

#include "convert.h"
#include "visit.h"

namespace coppice::detail {
namespace {

using Predictions = std::vector<std::shared_ptr<Prediction>>;

/// Takes the predictions that meet a condition out of a list, and returns them.
template <class Condition>
Predictions TakeOut(Predictions& pending, Condition is_due) {
  Predictions due;
  for (std::shared_ptr<Prediction>& prediction : std::exchange(pending, {})) {
    Predictions& list = is_due(*prediction) ? due : pending;
    list.push_back(std::move(prediction));
  }
  return due;
}

template <class Condition>
Prediction* FirstWhere(const Predictions& predictions, Condition holds) {
  for (const std::shared_ptr<Prediction>& prediction : predictions) {
    if (holds(*prediction)) {
      return prediction.get();
    }
  }
  return nullptr;
}

bool IsUnmetEnd(const Prediction& prediction) { return EndsActor(prediction.event) && !prediction.is_met; }

bool IsOfEngineState(const Prediction& prediction) {
  return SubjectOf(prediction.event).concern == Concern::kEngineState;
}

void Foresee(ActorView& view, const Prediction& prediction) {
  if (prediction.event.actor_spawned() != nullptr || prediction.is_of_spawned == view.is_spawned) {
    view.Fold(prediction.event);
  }
}

}  // namespace

std::shared_ptr<Prediction> Actors::Predict(const events::Event& event) {
  const Subject subject = SubjectOf(event);
  if (subject.concern == Concern::kNone) {
    return nullptr;
  }
  Entry& entry = entries_[*subject.actor];
  auto prediction = std::make_shared<Prediction>();
  prediction->visit = visit_.weak_from_this();
  prediction->actor = *subject.actor;
  prediction->event = event;
  prediction->is_of_spawned = entry.shown.is_spawned;
  entry.pending.push_back(prediction);
  entry.has_engine_state = entry.has_engine_state || subject.concern == Concern::kEngineState;
  entry.shown.Fold(event);
  return prediction;
}

void Actors::NoteSending(Prediction& prediction, const events::Event& event) {
  prediction.is_sent = true;
  const auto found = entries_.find(prediction.actor);
  const Subject subject = SubjectOf(event);
  if (found == entries_.end() || subject.concern == Concern::kNone || *subject.actor != prediction.actor) {
    return;
  }
  prediction.event = event;
  if (!found->second.pending.empty() && found->second.pending.back().get() == &prediction) {
    Foresee(found->second.shown, prediction);
  }
}

void Actors::GiveUpUnsent() {
  for (auto& [name, entry] : entries_) {
    for (const std::shared_ptr<Prediction>& prediction : entry.pending) {
      if (!prediction->is_sent) {
        prediction->answered_at = 0;
        prediction->has_failed = true;
      }
    }
  }
}

void Actors::Settle(const std::string& name, std::uint64_t seq) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    return;
  }
  const Predictions stored = TakeOut(found->second.pending, [seq](const Prediction& prediction) {
    return !prediction.has_failed && prediction.answered_at && *prediction.answered_at <= seq;
  });
  // A state held that end before its receipt came, so facts about the next actor of the name were passed over.
  if (FirstWhere(stored, IsUnmetEnd) != nullptr) {
    visit_.RefreshLists(name);
  }
  Reconcile(name, Origin::kOther);
  ReleaseIfUntouched(name);
}

bool Actors::IsEnding(const std::string& name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() && FirstWhere(found->second.pending, IsUnmetEnd) != nullptr;
}

bool Actors::IsNew(const std::string& name, const std::string& component) const {
  const auto makes_it = [&component](const Prediction& prediction) {
    const events::ComponentAdded* added = prediction.event.component_added();
    return prediction.event.actor_spawned() != nullptr || (added != nullptr && added->component == component);
  };
  const auto found = entries_.find(name);
  return found != entries_.end() && FirstWhere(found->second.pending, makes_it) != nullptr;
}

void Actors::Apply(const events::Event& fact, bool is_own, Agenda& agenda) {
  const Subject subject = SubjectOf(fact);
  if (subject.concern == Concern::kActor) {
    ApplyToActor(*subject.actor, fact);
  } else if (subject.concern == Concern::kEngineState) {
    ApplyToEngineState(*subject.actor, fact, is_own);
  } else if (fact.collection_changed() != nullptr) {
    visit_.Listener().OnEngineEvent(fact);
  } else if (const events::ActorsReset* reset = fact.actors_reset()) {
    DetachFrom(*reset, fact.seq, agenda);
    agenda.ForEach(reset->actors, [this, seq = fact.seq](const events::UndoneActor& actor) { ApplyReset(actor, seq); });
  }
}

Actors::Entry* Actors::EntryForFact(const std::string& name, std::uint64_t seq) {
  Entry& entry = entries_[name];
  return entry.is_expected || seq <= entry.restored ? nullptr : &entry;
}

void Actors::ApplyToActor(const std::string& name, const events::Event& fact) {
  Entry* entry = EntryForFact(name, fact.seq);
  if (entry == nullptr) {
    return;
  }
  entry->confirmed.Fold(fact);
  if (EndsActor(fact)) {
    NoteEnd(name, *entry);
  }
  const bool is_fresh = fact.actor_spawned() != nullptr || fact.component_added() != nullptr;
  Reconcile(name, is_fresh ? Origin::kFreshFact : Origin::kOther);
  ReleaseIfUntouched(name);
}

void Actors::ApplyToEngineState(const std::string& name, const events::Event& fact, bool is_own) {
  Entry* entry = EntryForFact(name, fact.seq);
  if (entry == nullptr || IsEnding(name)) {
    return;
  }
  entry->has_engine_state = true;
  const auto is_echoed = [&fact, is_own](const Prediction& prediction) {
    return is_own && !prediction.is_met && prediction.event.body_case() == fact.body_case();
  };
  Prediction* echoed = FirstWhere(entry->pending, is_echoed);
  const bool is_due = echoed == nullptr || entry->must_hear_echoes;
  if (echoed != nullptr) {
    echoed->is_met = true;
  }
  const auto is_unheard = [](const Prediction& prediction) {
    return !prediction.is_met && IsOfEngineState(prediction);
  };
  entry->must_hear_echoes = is_due && FirstWhere(entry->pending, is_unheard) != nullptr;
  if (is_due) {
    visit_.Listener().OnEngineEvent(fact);
  }
}

void Actors::ApplyReset(const events::UndoneActor& reset, std::uint64_t seq) {
  Entry* entry = EntryForFact(reset.actor, seq);
  if (entry == nullptr) {
    return;
  }
  const bool vanishes = entry->confirmed.is_spawned;
  if (vanishes) {
    entry->confirmed.End();
    NoteEnd(reset.actor, *entry);
  } else {
    entry->confirmed.actor = {};
  }
  Reconcile(reset.actor, Origin::kOther);
  if (!vanishes) {
    SetEngineState(reset.actor, nullptr);
  }
  ReleaseIfUntouched(reset.actor);
}

// A reset logs no event for the children that it leaves without a parent (C3).
void Actors::DetachFrom(const events::ActorsReset& reset, std::uint64_t seq, Agenda& agenda) {
  std::set<std::string_view> parents;
  for (const events::UndoneActor& actor : reset.actors) {
    const auto found = entries_.find(actor.actor);
    if (reset.detaches && found != entries_.end() && found->second.confirmed.is_spawned) {
      parents.insert(actor.actor);
    }
  }
  if (parents.empty()) {
    return;
  }
  agenda.ForEachKey(entries_, [this, seq, parents = std::move(parents)](const std::string& name) {
    Entry* entry = EntryForFact(name, seq);
    if (entry != nullptr && parents.count(entry->confirmed.actor.parent.value_or("")) > 0) {
      entry->confirmed.actor.parent = "";
      Reconcile(name, Origin::kOther);
    }
  });
}

void Actors::NoteEnd(const std::string& name, Entry& entry) {
  Prediction* own_end = FirstWhere(entry.pending, IsUnmetEnd);
  if (own_end != nullptr) {
    own_end->is_met = true;
  } else if (Predicted(entry).is_spawned) {
    // The game's own spawn is still to come, and its lists may have taken facts about the actor that has just ended.
    visit_.RefreshLists(name);
  }
}

void Actors::Expect(const std::string& name, std::uint64_t seq) {
  Entry* entry = EntryForFact(name, seq);
  if (entry != nullptr) {
    entry->is_expected = true;
  }
}

void Actors::EndComponent(const events::ComponentRemoved& component, std::uint64_t seq) {
  Entry* entry = EntryForFact(component.actor, seq);
  if (entry != nullptr) {
    entry->confirmed.components.erase(component.component);
    Reconcile(component.actor, Origin::kOther);
    ReleaseIfUntouched(component.actor);
  }
}

void Actors::Restore(const std::string& name, const SavedActor& saved, std::uint64_t seq) {
  Entry& entry = entries_[name];
  entry.confirmed = ActorView::Of(saved);
  entry.restored = seq;
  entry.is_expected = false;
  const Predictions held = TakeOut(entry.pending, [seq](const Prediction& prediction) {
    return prediction.answered_at && *prediction.answered_at <= seq;
  });
  // The game may have ended the actor since, and then has nothing to correct.
  const auto is_failed_change = [is_spawned = Predicted(entry).is_spawned](const Prediction& prediction) {
    return prediction.has_failed && prediction.event.actor_changed() != nullptr &&
           prediction.is_of_spawned == is_spawned;
  };
  Reconcile(name, Origin::kState, FirstWhere(held, is_failed_change) != nullptr);
  if (!entry.shown.is_gone && entry.shown.is_spawned == entry.confirmed.is_spawned && !IsEnding(name)) {
    SetEngineState(name, saved.state);
  }
  ReleaseIfUntouched(name);
}

void Actors::RestoreUnlisted(const SavedLevel& saved, std::uint64_t seq, Agenda& agenda) {
  agenda.ForEachKey(entries_, [this, &saved, seq](const std::string& name) {
    if (saved.actors.count(name) == 0) {
      Restore(name, {}, seq);
    }
  });
}

ActorView Actors::Predicted(const Entry& entry) {
  ActorView view = entry.confirmed;
  for (const std::shared_ptr<Prediction>& prediction : entry.pending) {
    Foresee(view, *prediction);
  }
  return view;
}

void Actors::Reconcile(const std::string& name, Origin origin, bool is_forced) {
  Entry& entry = entries_[name];
  if (entry.is_expected) {
    return;
  }
  const ActorView after = Predicted(entry);
  ActorView before = std::exchange(entry.shown, after);
  const bool is_kept =
      before.IsSameSpawn(after) || (!before.is_spawned && !after.is_spawned && !before.is_gone && !after.is_gone);
  const bool goes = !is_kept && (before.is_spawned || (after.is_gone && !before.is_gone));
  const bool comes = !is_kept && (after.is_spawned || (before.is_gone && !after.is_gone));
  Actor actor = FromCoppice(visit_.GameSpace(), after.actor);
  actor.name = name;

  if (!is_kept) {
    before.components.clear();
  }
  if (goes) {
    entry.has_engine_state = false;
    visit_.Untrack(name);
    visit_.Listener().OnActorRemoved(name);
  }
  if (comes && origin == Origin::kOther) {
    visit_.RefreshActor(name);
  }
  if (comes) {
    const Visit::Announcement announcement(visit_, name, origin == Origin::kFreshFact);
    visit_.Listener().OnActorSpawned(actor);
  }
  if (is_kept && (is_forced || !before.HasSameParts(after))) {
    visit_.Listener().OnActorChanged(actor);
  }
  ReconcileComponents(name, before, after, origin);
}

void Actors::ReconcileComponents(const std::string& name, const ActorView& before, const ActorView& after,
                                 Origin origin) {
  const auto lacks = [](const ActorView& view, const events::ComponentAdded& component) {
    const auto found = view.components.find(component.component);
    return found == view.components.end() || found->second.mesh != component.mesh;
  };
  for (const auto& [component, added] : before.components) {
    if (lacks(after, added)) {
      visit_.Untrack(name, component);
      visit_.Listener().OnComponentRemoved(name, component);
    }
  }
  for (const auto& [component, added] : after.components) {
    if (lacks(before, added)) {
      const Visit::Announcement announcement(visit_, name, origin == Origin::kFreshFact);
      visit_.Listener().OnComponentAdded(added);
    }
  }
}

void Actors::SetEngineState(const std::string& name, const events::ActorState* state) {
  Entry& entry = entries_[name];
  const bool has_some = state != nullptr && (state->engine || !state->game_records.empty());
  const bool had_some = std::exchange(entry.has_engine_state, has_some);
  entry.must_hear_echoes = FirstWhere(entry.pending, IsOfEngineState) != nullptr;
  if (has_some) {
    visit_.Listener().OnEngineState(*state);
  } else if (had_some) {
    events::ActorState as_designed;
    as_designed.actor = name;
    visit_.Listener().OnEngineState(as_designed);
  }
}

void Actors::ReleaseIfUntouched(const std::string& name) {
  const Entry& entry = entries_[name];
  if (!entry.pending.empty() || entry.is_expected || !entry.confirmed.IsDefault() || entry.has_engine_state) {
    return;
  }
  if (visit_.MayHearUpTo(entry.restored)) {
    visit_.SettleAt(entry.restored, name);
  } else {
    entries_.erase(name);
  }
}

}  // namespace coppice::detail
