#include "coppice/level.h"

#include <utility>

#include "convert.h"
#include "numbers.h"
#include "session.h"

namespace coppice {
namespace {

Error LevelHasEnded() {
  return {codes::kClosed, "the level was left or lost, or its client is closed; enter it again"};
}

}  // namespace

Level::Level(std::shared_ptr<detail::Visit> visit, std::weak_ptr<detail::Session> session)
    : visit_(std::move(visit)), session_(std::move(session)) {}

Level& Level::operator=(Level other) noexcept {
  visit_.swap(other.visit_);
  session_.swap(other.session_);
  return *this;
}

Level::~Level() {
  if (visit_) {
    visit_->End();
  }
}

bool Level::IsActive() const { return visit_ && visit_->IsActive(); }

bool Level::IsLoaded() const { return visit_ && visit_->IsLoaded(); }

Tracker Level::Track(Component component, InstanceList& list, Removal removal, double tolerance) {
  return {IsActive() ? visit_->Track(std::move(component), list, removal, tolerance) : nullptr, session_};
}

Report Level::Spawned(const Actor& actor) {
  Actor converted = detail::ToCoppice(GameSpace(), actor);
  events::Event event;
  events::ActorSpawned& spawned = event.mutable_actor_spawned();
  spawned.actor = std::move(converted.name);
  spawned.class_ = std::move(converted.class_name);
  spawned.base_classes = std::move(converted.base_classes);
  spawned.tags = std::move(converted.tags);
  spawned.at = detail::ListOf(converted.at);
  spawned.rotation = detail::ListOf(converted.rotation);
  spawned.scale = detail::ListOf(converted.scale);
  spawned.values = std::move(converted.values);
  spawned.held_by = std::move(converted.held_by);
  spawned.parent = converted.parent.value_or("");
  return Played(std::move(event));
}

Report Level::Changed(const std::string& actor, const ActorChange& change) {
  ActorChange converted = detail::ToCoppice(GameSpace(), change);
  events::Event event;
  events::ActorChanged& changed = event.mutable_actor_changed();
  changed.actor = actor;
  changed.to = detail::ListOf(converted.to);
  changed.rotation = detail::ListOf(converted.rotation);
  changed.scale = detail::ListOf(converted.scale);
  changed.values = std::move(converted.values);
  changed.held_by = std::move(converted.held_by);
  changed.parent = std::move(converted.parent);
  return Played(std::move(event));
}

Report Level::Destroyed(const std::string& actor) {
  events::Event event;
  event.mutable_actor_destroyed().actor = actor;
  return Played(std::move(event));
}

Report Level::Moved(const std::string& actor, const std::string& to_level, const Vec3& to) {
  events::Event event;
  events::ActorMoved& moved = event.mutable_actor_moved();
  moved.actor = actor;
  moved.to_level = to_level;
  moved.to = detail::ListOf(GameSpace().ToCoppice(to));
  return Played(std::move(event));
}

Report Level::Played(events::Event event) {
  return IsActive() ? visit_->Played(std::move(event)) : Report(LevelHasEnded());
}

Report Level::RenewActor(const std::string& actor) {
  events::Event event;
  event.mutable_actor_renewed().actor = actor;
  return Played(std::move(event));
}

Report Level::RenewArea(const std::string& area) {
  events::Event event;
  event.mutable_area_renewed().name = area;
  return Played(std::move(event));
}

void Level::Reload() {
  if (IsActive()) {
    visit_->Reload();
  }
}

Result<> Level::Leave() {
  if (!IsActive()) {
    return {};
  }
  events::Event event;
  event.mutable_level_left();
  const Report report = visit_->ReportOf(std::move(event));
  Result<> sent = session_.lock()->Send(&report, 1, false, {});
  if (sent) {
    visit_->End();
  }
  return sent;
}

Space Level::GameSpace() const { return visit_ ? visit_->GameSpace() : Space(); }

}  // namespace coppice
