#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <tuple>

#include "../src/mirror.h"
#include "harness.h"
#include "plain_list.h"

// The conformance scenarios can't play in the middle of a restore, so these do, against a model of the service.
namespace coppice::testing {
namespace {

constexpr int kDesignedPines = 6;

std::vector<Instance> PinesInARow(int count) {
  std::vector<Instance> pines(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < pines.size(); ++i) {
    pines[i].at.x = 100.0 * static_cast<double>(i);
  }
  return pines;
}

/// One component as the service keeps it. An instance has a place on the x axis, and at most one custom value.
class ModelWorld {
 public:
  ModelWorld() {
    for (const Instance& pine : PinesInARow(kDesignedPines)) {
      standing_[{pine.at.x, 0, false}] = {};
    }
  }

  /// Logs an event with the key that it turns out to have, unless it must be left out.
  void Decide(events::Event event) {
    bool is_logged = false;
    if (event.instance_added() != nullptr) {
      is_logged = Add(event.mutable_instance_added());
    } else if (event.instance_removed() != nullptr) {
      is_logged = standing_.erase(Resolve(event.mutable_instance_removed())) > 0;
    } else {
      const auto found = standing_.find(Resolve(event.mutable_instance_changed()));
      is_logged = found != standing_.end();
      if (is_logged) {
        found->second.custom = event.instance_changed()->custom;
      }
    }
    if (is_logged) {
      log.push_back(std::move(event));
    }
  }

  events::ComponentState State() const {
    events::ComponentState state;
    for (const Instance& pine : PinesInARow(kDesignedPines)) {
      if (standing_.count({pine.at.x, 0, false}) == 0) {
        state.removed.emplace_back().at = {pine.at.x, 0, 0};
      }
    }
    for (const auto& [key, parts] : standing_) {
      const auto& [x, nth, is_added] = key;
      if (is_added || !parts.custom.empty()) {
        events::InstanceState& entry = (is_added ? state.added : state.changed).emplace_back();
        entry.at = {x, 0, 0};
        entry.nth = nth;
        entry.custom = parts.custom;
        entry.uid = parts.uid;
      }
    }
    return state;
  }

  bool IsShownBy(const PlainList& list) const {
    std::vector<std::pair<double, std::vector<float>>> wanted;
    std::vector<std::pair<double, std::vector<float>>> shown;
    for (const auto& [key, parts] : standing_) {
      wanted.emplace_back(std::get<0>(key), parts.custom);
    }
    for (const Instance& instance : list.instances) {
      shown.emplace_back(instance.at.x, instance.custom);
    }
    return std::is_permutation(wanted.begin(), wanted.end(), shown.begin(), shown.end());
  }

  std::vector<events::Event> log;

 private:
  using ModelKey = std::tuple<double, std::uint32_t, bool>;
  struct Parts {
    std::string uid;
    std::vector<float> custom;
  };

  std::optional<ModelKey> KeyOfUid(const std::string& uid) const {
    for (const auto& [key, parts] : standing_) {
      if (!uid.empty() && parts.uid == uid) {
        return key;
      }
    }
    return std::nullopt;
  }

  template <class Message>
  ModelKey Resolve(Message& message) const {
    if (!message.uid.empty()) {
      std::tie(message.at[0], message.nth, message.added) = KeyOfUid(message.uid).value_or(ModelKey{-1, 0, true});
    }
    return {message.at[0], message.nth, message.added};
  }

  bool Add(events::InstanceAdded& added) {
    if (KeyOfUid(added.uid)) {
      return false;
    }
    while (standing_.count({added.at[0], added.nth, true}) > 0) {
      ++added.nth;
    }
    standing_[{added.at[0], added.nth, true}] = {added.uid, added.custom};
    return true;
  }

  std::map<ModelKey, Parts> standing_;
};

/// A game whose sending, hearing and restoring each go on only when told to.
class ModelShard {
 public:
  ModelShard(std::string name, Removal removal, ModelWorld& world)
      : list{},
        name_(std::move(name)),
        world_(world),
        mirror_(std::make_shared<detail::Designed>(PinesInARow(kDesignedPines), 1), removal, list) {
    list.instances = PinesInARow(kDesignedPines);
    list.removal = removal;
  }

  void Remove(std::size_t index) {
    Name(NewEvent().mutable_instance_removed(), index);
    EraseFrom(list.instances, index, list.removal);
    mirror_.NoteRemoval(index, generation_);
  }

  void Change(std::size_t index, float value) {
    events::InstanceChanged& changed = NewEvent().mutable_instance_changed();
    Name(changed, index);
    changed.custom = {value};
    list.instances[index].custom = {value};
    mirror_.NoteChange(index, {{}, {}, {}, {value}}, generation_);
  }

  void Add(double x, float value, const std::string& uid) {
    events::InstanceAdded& added = NewEvent().mutable_instance_added();
    added.at = {x, 0, 0};
    added.custom = {value};
    added.uid = uid;
    list.instances.push_back({{x, 0, 0}, {}, {}, {value}});
    mirror_.NoteAddition(list.instances.back(), uid, generation_);
  }

  void SendOne() {
    if (!unsent_.empty()) {
      world_.Decide(unsent_.front());
      unsent_.pop_front();
    }
  }

  void BeginRestore() {
    if (!is_restoring_) {
      state_ = world_.State();
      heard_ = world_.log.size();
      is_restoring_ = true;
      ++generation_;
      mirror_.BeginRestore({&state_}, generation_);
    }
  }

  /// Takes one step of a restore, or else one fact. Returns false if there is neither.
  bool Step() {
    if (is_restoring_) {
      is_restoring_ = mirror_.ContinueRestore();
      return true;
    }
    if (heard_ == world_.log.size()) {
      return false;
    }
    const events::Event& fact = world_.log[heard_];
    ++heard_;
    if (fact.instance_added() != nullptr) {
      mirror_.Apply(*fact.instance_added(), fact.shard == name_);
    } else if (fact.instance_removed() != nullptr) {
      mirror_.Apply(*fact.instance_removed(), fact.shard == name_);
    } else {
      mirror_.Apply(*fact.instance_changed(), fact.shard == name_);
    }
    return true;
  }

  void SendAll() {
    while (!unsent_.empty()) {
      SendOne();
    }
  }

  void HearAll() {
    for (bool has_more = true; has_more;) {
      has_more = Step();
    }
  }

  PlainList list;

 private:
  events::Event& NewEvent() {
    unsent_.emplace_back().shard = name_;
    return unsent_.back();
  }

  template <class Message>
  void Name(Message& message, std::size_t index) {
    const events::InstanceKey key = mirror_.KeyAt(index);
    std::tie(message.at, message.nth, message.added, message.uid) = std::tie(key.at, key.nth, key.added, key.uid);
  }

  const std::string name_;
  ModelWorld& world_;
  detail::Mirror mirror_;
  std::deque<events::Event> unsent_;
  std::size_t heard_ = 0;
  events::ComponentState state_;
  std::uint64_t generation_ = 0;
  bool is_restoring_ = false;
};

void PlayAtRandom(ModelShard& shard, std::mt19937& random, float value) {
  const std::size_t size = shard.list.instances.size();
  const auto choice = random() % 20;
  if (choice < 2 && size > 0) {
    shard.Remove(random() % size);
  } else if (choice < 4 && size > 0) {
    shard.Change(random() % size, value);
  } else if (choice < 6) {
    const std::vector<std::string> uids{"", "", "flag", "tent"};
    const double x = 1000.0 + static_cast<double>(random() % 2);
    shard.Add(x, value, uids[random() % uids.size()]);
  } else if (choice < 7) {
    shard.BeginRestore();
  } else if (choice < 11) {
    shard.SendOne();
  } else {
    for (auto steps = random() % 8; steps > 0; --steps) {
      shard.Step();
    }
  }
}

TEST(ShardsThatPlayInTheMiddleOfRestoresEndAsTheLogHasIt) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    Context("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    ModelWorld world;
    ModelShard a("a", Removal::kSwaps, world);
    ModelShard b("b", Removal::kShifts, world);
    for (unsigned step = 0; step < 20 + seed % 150; ++step) {
      PlayAtRandom(random() % 2 == 0 ? a : b, random, static_cast<float>(step));
    }
    a.SendAll();
    b.SendAll();
    a.HearAll();
    b.HearAll();
    EXPECT(world.IsShownBy(a.list));
    EXPECT(world.IsShownBy(b.list));
  }
}

TEST(ARestoreNeverUndoesPlayFromAfterItsBeginning) {
  for (int steps_before = 0; steps_before < 20; ++steps_before) {
    Context("after " + std::to_string(steps_before) + " steps");
    ModelWorld world;
    ModelShard shard("a", Removal::kShifts, world);
    shard.Add(1000, 1, "");
    shard.Add(1001, 1, "flag");
    shard.SendAll();
    shard.HearAll();

    shard.BeginRestore();
    for (int step = 0; step < steps_before; ++step) {
      shard.Step();
    }
    shard.Change(kDesignedPines + 1, 2);
    shard.Remove(kDesignedPines);
    shard.Remove(0);
    shard.Add(1002, 3, "");
    shard.HearAll();
    shard.SendAll();
    shard.HearAll();
    EXPECT(shard.list.calls == 0 && world.IsShownBy(shard.list));
  }
}

}  // namespace
}  // namespace coppice::testing
