#include "pages.h"

#include <iterator>
#include <utility>

namespace coppice::detail {
namespace {

/// Leaves room in a request for the entry that overfills a page. It must be that of internal/wire/codec.
constexpr std::size_t kDesignPageBytes = std::size_t{512} << 10U;

class Cutter {
 public:
  explicit Cutter(events::Design head) : used_(SizeOf(head)) { pages_.push_back(std::move(head)); }

  void AddActor(events::Actor actor) {
    std::vector<events::Component> components = std::exchange(actor.components, {});
    const std::string name = actor.name;
    events::Design& page = PageFor(actor);
    page.actors.push_back(std::move(actor));
    has_actor_ = true;
    for (events::Component& component : components) {
      std::vector<events::Instance> instances = std::exchange(component.instances, {});
      has_component_ = false;
      Resume(PageFor(component), name, component);
      for (events::Instance& instance : instances) {
        events::Component& resumed = Resume(PageFor(instance), name, component);
        resumed.instances.push_back(std::move(instance));
      }
    }
  }

  template <class Entry>
  void AddAll(std::vector<Entry> events::Design::*list, std::vector<Entry> entries) {
    for (Entry& entry : entries) {
      events::Design& page = PageFor(entry);
      (page.*list).push_back(std::move(entry));
    }
  }

  std::vector<events::Design> TakePages() { return std::move(pages_); }

 private:
  template <class Message>
  static std::size_t SizeOf(const Message& message) {
    return events::Encode(message).size();
  }

  template <class Message>
  events::Design& PageFor(const Message& entry) {
    constexpr std::size_t kFraming = 4;
    const std::size_t size = SizeOf(entry);
    if (used_ > 0 && used_ + size > kDesignPageBytes) {
      pages_.emplace_back();
      used_ = 0;
      has_actor_ = false;
      has_component_ = false;
    }
    used_ += size + kFraming;
    return pages_.back();
  }

  /// Makes sure that a page ends with the actor and the component that are being cut.
  events::Component& Resume(events::Design& page, const std::string& actor, const events::Component& head) {
    if (!has_actor_) {
      page.actors.emplace_back().name = actor;
    }
    if (!has_component_) {
      page.actors.back().components.push_back(head);
    }
    has_actor_ = true;
    has_component_ = true;
    return page.actors.back().components.back();
  }

  std::vector<events::Design> pages_;
  std::size_t used_;
  bool has_actor_ = false;
  bool has_component_ = false;
};

Result<std::string> StagePage(Service& service, events::Design page) {
  StageRequest request;
  request.mutable_design() = std::move(page);
  Result<Staged> staged = service.Ask<Staged>({"stage"}, events::Encode(request));
  if (!staged) {
    return staged.error();
  }
  return std::move(staged->hash);
}

template <class T>
void MoveOnto(std::vector<T>& list, std::vector<T>& more, std::ptrdiff_t from = 0) {
  list.insert(list.end(), std::make_move_iterator(more.begin() + from), std::make_move_iterator(more.end()));
}

bool Continues(const events::ComponentState& last, const events::ComponentState& next) {
  return last.actor == next.actor && last.component == next.component && last.mesh == next.mesh;
}

bool Continues(const events::LevelState& last, const events::LevelState& next) { return last.level == next.level; }

void Join(events::ComponentState& component, events::ComponentState& rest) {
  MoveOnto(component.removed, rest.removed);
  MoveOnto(component.changed, rest.changed);
  MoveOnto(component.added, rest.added);
  MoveOnto(component.unmatched, rest.unmatched);
  MoveOnto(component.instances, rest.instances);
}

void Join(events::LevelState& level, events::LevelState& rest);

/// Appends the next page's entries, and mends the one that the cut ran through.
template <class T>
void JoinAcrossCut(std::vector<T>& list, std::vector<T>& more) {
  const bool was_cut = !list.empty() && !more.empty() && Continues(list.back(), more.front());
  if (was_cut) {
    Join(list.back(), more.front());
  }
  MoveOnto(list, more, was_cut ? 1 : 0);
}

void Join(events::LevelState& level, events::LevelState& rest) {
  JoinAcrossCut(level.components, rest.components);
  MoveOnto(level.issues, rest.issues);
  MoveOnto(level.areas, rest.areas);
  MoveOnto(level.reset_areas, rest.reset_areas);
  MoveOnto(level.actors, rest.actors);
  MoveOnto(level.triggers, rest.triggers);
  MoveOnto(level.collections, rest.collections);
}

}  // namespace

std::vector<events::Design> CutDesign(events::Design design) {
  if (events::Encode(design).size() <= kDesignPageBytes) {
    return Cutter(std::move(design)).TakePages();
  }
  std::vector<events::Actor> actors = std::exchange(design.actors, {});
  std::vector<events::Area> areas = std::exchange(design.areas, {});
  std::vector<events::Trigger> triggers = std::exchange(design.triggers, {});
  std::vector<events::ParameterCollection> collections = std::exchange(design.collections, {});
  Cutter cutter(std::move(design));
  for (events::Actor& actor : actors) {
    cutter.AddActor(std::move(actor));
  }
  cutter.AddAll(&events::Design::areas, std::move(areas));
  cutter.AddAll(&events::Design::triggers, std::move(triggers));
  cutter.AddAll(&events::Design::collections, std::move(collections));
  return cutter.TakePages();
}

Result<std::string> StageDesign(Service& service, events::Design design) {
  events::Design joined;
  for (events::Design& page : CutDesign(std::move(design))) {
    Result<std::string> hash = StagePage(service, std::move(page));
    if (!hash) {
      return hash;
    }
    joined.parts.push_back(*hash);
  }
  if (joined.parts.size() == 1) {
    return joined.parts.front();
  }
  return StagePage(service, std::move(joined));
}

Result<events::State> ReadState(Service& service, events::StateRequest request) {
  Result<events::State> whole = service.Ask<events::State>({"state"}, events::Encode(request));
  while (whole && !whole->next.empty()) {
    request.page = whole->next;
    Result<events::State> page = service.Ask<events::State>({"state"}, events::Encode(request));
    if (!page) {
      return page;
    }
    JoinAcrossCut(whole->levels, page->levels);
    MoveOnto(whole->players, page->players);
    whole->next = page->next;
  }
  return whole;
}

}  // namespace coppice::detail
