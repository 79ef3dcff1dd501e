#include <utility>

#include "convert.h"
#include "pages.h"
#include "session.h"

// The calls that take several requests, or wait for the sender. They run in order, on one thread.
namespace coppice::detail {

template <class T, class Errand>
void Session::RunErrand(Callback<T> done, Errand errand) {
  Reply<T> reply = ReplyTo(std::move(done));
  if (is_closed_) {
    mailbox_.PostResult<T>(std::move(reply), ClosedError());
    return;
  }
  errands_.Post([this, reply = std::move(reply), errand = std::move(errand)]() mutable {
    const Result<> opened = sender_.AwaitOpening();
    if (opened) {
      errand(std::move(reply));
    } else {
      mailbox_.PostResult<T>(std::move(reply), opened.error());
    }
  });
}

void Session::Flush(Callback<> done) {
  RunErrand(std::move(done), [this](Reply<std::monostate> reply) {
    mailbox_.PostResult(std::move(reply), sender_.AwaitEarlierCalls());
  });
}

void Session::State(events::StateRequest request, Callback<events::State> done) {
  RunErrand(std::move(done), [this, request = std::move(request)](Reply<events::State> reply) {
    auto state = std::make_shared<Result<events::State>>(ReadState(service_, request));
    mailbox_.Post([this, reply = std::move(reply), state = std::move(state)]() mutable {
      if (reply) {
        (*reply)(*state);
      }
      follower_.Discard(std::move(state));
    });
  });
}

void Session::PushDesign(std::string level, events::Design design, Callback<events::Receipt> done) {
  auto held = std::make_shared<events::Design>(std::move(design));
  RunErrand(std::move(done), [this, level = std::move(level), held = std::move(held)](Reply<events::Receipt> reply) {
    const Result<std::string> hash = StageDesign(service_, std::move(*held));
    if (!hash) {
      mailbox_.PostResult<events::Receipt>(std::move(reply), hash.error());
      return;
    }
    events::Event event;
    event.level = level;
    event.mutable_design_set().staged = *hash;
    mailbox_.PostResult(std::move(reply), sender_.Store(event, std::nullopt));
  });
}

void Session::Sync(Result<SyncOrder> order, Callback<events::Receipt> done) {
  if (!order) {
    mailbox_.PostResult<events::Receipt>(ReplyTo(std::move(done)), order.error());
    return;
  }
  RunErrand(std::move(done), [this, held = std::make_shared<SyncOrder>(std::move(*order))](
                                 Reply<events::Receipt> reply) { RunSync(*held, std::move(reply)); });
}

// The list's new mirror is made here, and goes to the game along with the state that the sync has led to.
void Session::RunSync(SyncOrder& order, Reply<events::Receipt> reply) {
  for (Instance& instance : order.contents) {
    instance = ToCoppice(options_.space, std::move(instance));
  }
  const Result<events::Receipt> receipt = StoreList(order);
  if (!receipt) {
    mailbox_.PostResult(std::move(reply), receipt);
    return;
  }
  Update::Loaded loaded;
  loaded.before = [weak = order.tracking, number = order.number,
                   mirror = std::make_shared<LazyMirror>(*order.mirror, std::move(order.contents))]() mutable {
    const std::shared_ptr<Tracking> tracking = weak.lock();
    if (tracking) {
      tracking->Adopt(number, mirror);
    }
  };
  loaded.after = [reply, receipt] {
    if (reply) {
      // The update is freed on another thread, which must not be the one to destroy the game's callback.
      std::exchange(*reply, nullptr)(receipt);
    }
  };
  const Result<> told =
      watcher_.Refresh(order.level, {order.name.first}, Snapshot::Scope::kTrackers, std::move(loaded));
  if (!told) {
    mailbox_.PostResult<events::Receipt>(std::move(reply), told.error());
  }
}

Result<events::Receipt> Session::StoreList(const SyncOrder& order) {
  events::Event event;
  event.level = order.level;
  events::ComponentSynced& synced = event.mutable_component_synced();
  synced.actor = order.name.first;
  synced.component = order.name.second;
  for (const Instance& instance : order.contents) {
    synced.instances.push_back(MessageOf(instance));
  }
  if (events::Encode(event).size() > kMaxBodyBytes / 2) {
    events::Design design;
    events::Actor& actor = design.actors.emplace_back();
    actor.name = synced.actor;
    events::Component& component = actor.components.emplace_back();
    component.name = synced.component;
    // A design must name a mesh, but only this one's instances are read.
    component.mesh = synced.component;
    component.instances = std::exchange(synced.instances, {});
    const Result<std::string> hash = StageDesign(service_, std::move(design));
    if (!hash) {
      return hash.error();
    }
    synced.staged = *hash;
  }
  return sender_.Store(event, order.made_in);
}

}  // namespace coppice::detail
