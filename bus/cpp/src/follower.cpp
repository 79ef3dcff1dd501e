#include "follower.h"

#include <algorithm>
#include <utility>

namespace coppice::detail {
namespace {

/// So many events are freed sooner than another thread could be woken.
constexpr std::size_t kFewEvents = 32;

bool IsSlowToFree(const Update& update) {
  const auto* heard = std::get_if<Update::Heard>(&update.what);
  if (heard == nullptr) {
    return std::holds_alternative<Update::Loaded>(update.what);
  }
  // A decision, which no shard wrote, may have thousands of entries.
  const auto is_decision = [](const events::Event& event) { return event.shard.empty(); };
  return heard->events.size() > kFewEvents || std::any_of(heard->events.begin(), heard->events.end(), is_decision);
}

}  // namespace

std::shared_ptr<Visit> Follower::BeginVisit(const std::string& level, LevelListener& listener) {
  Visit* earlier = VisitTo(level);
  if (earlier != nullptr) {
    earlier->End();
  }
  auto visit = std::make_shared<Visit>(*this, level, listener, options_.space);
  visits_[level] = visit;
  return visit;
}

Visit* Follower::VisitTo(const std::string& level) const {
  const auto found = visits_.find(level);
  return found == visits_.end() ? nullptr : found->second.get();
}

void Follower::Watch(std::optional<std::uint64_t> session) {
  if (!is_watching_) {
    is_watching_ = true;
    watcher_.Begin(session);
  }
}

void Follower::Stop() {
  is_stopped_ = true;
  while (!visits_.empty()) {
    visits_.begin()->second->End();
  }
}

void Follower::SettleAt(std::uint64_t seq, std::weak_ptr<Visit> visit, const std::string& actor) {
  unsettled_.emplace(seq, std::pair(std::move(visit), actor));
}

// The state is read once the game's earlier events are stored, so that it undoes as few of them as it can.
void Follower::Refresh(const std::string& level, std::vector<std::string> actors, Snapshot::Scope scope) {
  errands_.Post(
      [&sender = sender_, &watcher = watcher_, &mailbox = mailbox_, level, actors = std::move(actors), scope] {
        Result<> outcome = sender.AwaitEarlierCalls();
        outcome = outcome ? watcher.Refresh(level, actors, scope) : outcome;
        if (!outcome && outcome.error().code != codes::kClosed) {
          mailbox.PostError({outcome.error().code, "loading " + level + " again: " + outcome.error().message});
        }
      });
}

void Follower::Prepare(const std::shared_ptr<LazyMirror>& mirror) {
  chores_.Post([weak = std::weak_ptr(mirror)] {
    const std::shared_ptr<LazyMirror> wanted = weak.lock();
    if (wanted) {
      wanted->Get();
    }
  });
}

void Follower::Discard(std::shared_ptr<void> garbage) {
  chores_.Post([garbage = std::move(garbage)] {});
}

void Follower::Retire(std::shared_ptr<Visit> visit) {
  visits_.erase(visit->LevelName());
  retired_.push_back(std::move(visit));
}

Progress Follower::Step() {
  if (!agenda_.IsEmpty()) {
    return agenda_.Step() == Progress::kWaiting ? Progress::kWaiting : Progress::kMore;
  }
  const bool has_worked = TidyUp() || TakeUpdate();
  return has_worked ? Progress::kMore : Progress::kDone;
}

bool Follower::TidyUp() {
  if (update_) {
    if (IsSlowToFree(*update_)) {
      Discard(std::move(update_));
    }
    update_.reset();
  } else if (!retired_.empty()) {
    Discard(retired_.back()->TakeRemains());
    retired_.pop_back();
  } else if (!needy_.empty()) {
    const std::shared_ptr<Visit> visit = needy_.front().lock();
    needy_.pop_front();
    if (visit && visit->IsActive()) {
      visit->AskForStates(agenda_);
    }
  } else if (!unsettled_.empty() && unsettled_.begin()->first <= passed_) {
    const auto [weak, actor] = std::move(unsettled_.extract(unsettled_.begin()).mapped());
    const std::shared_ptr<Visit> visit = weak.lock();
    if (visit) {
      visit->Settle(actor, passed_);
    }
  } else {
    return false;
  }
  return true;
}

bool Follower::TakeUpdate() {
  update_ = updates_.Pop();
  if (update_) {
    std::visit([this](const auto& what) { Plan(what); }, update_->what);
  }
  return update_ != nullptr;
}

template <class Action>
void Follower::WithEnteredVisit(const std::string& level, Action act) {
  agenda_.Add([this, level, act] {
    Visit* visit = VisitTo(level);
    if (visit != nullptr && !visit->EnteredAt()) {
      return Progress::kWaiting;
    }
    if (visit != nullptr) {
      act(*visit, *visit->EnteredAt());
    }
    return Progress::kDone;
  });
}

void Follower::Plan(const Update::Loaded& loaded) {
  const Snapshot& snapshot = *loaded.snapshot;
  if (loaded.before) {
    loaded.before();
  }
  agenda_.ForEach(snapshot.Levels(), [this, &snapshot](const SavedLevel& saved) {
    WithEnteredVisit(saved.state->level, [this, &snapshot, &saved](Visit& visit, std::uint64_t entered_at) {
      // Once a visit has had a state, a lower seq than its entry's means that the log has run back.
      if (snapshot.State().seq < entered_at && !visit.Epoch()) {
        return;
      }
      if (snapshot.Covers() == Snapshot::Scope::kLevels) {
        sender_.Reach(snapshot.State().epoch);
      }
      visit.Restore(snapshot, saved, agenda_);
    });
  });
  if (loaded.after) {
    agenda_.Do([&loaded] { loaded.after(); });
  }
}

void Follower::Plan(const Update::Heard& heard) {
  agenda_.ForEach(heard.events, [this](const events::Event& event) {
    const bool is_own = event.shard == options_.shard;
    Visit* visit = VisitTo(event.level);
    if (visit != nullptr) {
      visit->Apply(event, is_own, agenda_);
    }
    const events::ActorMoved* move = event.actor_moved();
    Visit* destination = move != nullptr ? VisitTo(move->to_level) : nullptr;
    if (destination != nullptr) {
      destination->Apply(event, is_own, agenda_);
    }
    if (options_.on_event && !is_stopped_) {
      agenda_.Do([this, &event] { options_.on_event(event); });
    }
  });
}

void Follower::Plan(const Update::Lost& lost) {
  const auto lose = [this, &lost](const std::string& level) {
    WithEnteredVisit(level, [&lost](Visit& visit, std::uint64_t entered_at) {
      const bool is_of_this_visit =
          lost.seq > entered_at || (lost.is_inverted && (lost.seq == entered_at || visit.Epoch()));
      if (is_of_this_visit) {
        visit.Lose({codes::kPutOut, "the shard was put out of " + visit.LevelName() + "; stop play there"});
      }
    });
  };
  if (!lost.is_inverted) {
    agenda_.ForEach(lost.levels, lose);
    return;
  }
  agenda_.ForEachKey(visits_, [&lost, lose](const std::string& level) {
    if (std::find(lost.levels.begin(), lost.levels.end(), level) == lost.levels.end()) {
      lose(level);
    }
  });
}

void Follower::Plan(const Update::Ended& ended) {
  is_watching_ = false;
  if (ended.cause.code == codes::kClosed) {
    return;
  }
  const Error cause(ended.cause.code, "the watch has ended: " + ended.cause.message);
  agenda_.Do([this, cause] { options_.on_error(cause); });
  // A visit whose entry has yet to be answered will begin another watch.
  agenda_.ForEachKey(visits_, [this, cause](const std::string& level) {
    Visit& visit = *VisitTo(level);
    if (visit.EnteredAt() && !is_watching_) {
      visit.Lose(cause);
    }
  });
}

}  // namespace coppice::detail
