#pragma once

#include <iostream>
#include <optional>
#include <utility>
#include <vector>

#include "island.h"

namespace island {

/// All the glue that one instanced-mesh component needs. A vector stands in for the engine's list.
class Pines final : coppice::InstanceList {
 public:
  Pines(coppice::Level& level, const coppice::Component& design)
      : list_(design.instances), tracker_(level.Track(design, *this, coppice::Removal::kSwaps)) {}

  const std::vector<coppice::Instance>& List() const { return list_; }

  coppice::Report Fell(std::size_t index) {
    Remove(index);
    return tracker_.Removed(index);
  }

  coppice::Report Plant(const coppice::Instance& sapling) {
    Add(sapling);
    return tracker_.Added(sapling);
  }

 private:
  void Add(const coppice::Instance& pine) override { list_.push_back(pine); }
  void Set(std::size_t index, const coppice::Instance& pine) override { list_[index] = pine; }

  void Remove(std::size_t index) override {
    std::swap(list_[index], list_.back());
    list_.pop_back();
  }

  std::vector<coppice::Instance> list_;
  coppice::Tracker tracker_;
};

struct Cart {
  coppice::Vec3 at = kCartPlace;
  /// Along x: 1 or -1.
  double heading = 1;
};

/// A cell that this server has streamed in. It begins as designed, and the client brings it to what the world has.
class Cell final : coppice::LevelListener {
 public:
  Cell(coppice::Client& client, std::size_t number)
      : name(kCellNames.at(number)),
        level(client.Enter(name, *this, {false, coppice::events::Entry::stream_in})),
        pines(level, PinesOf(number)),
        gold(number == kChestCell ? kChestGold : 0),
        cart(number == kCartCell ? std::optional(Cart()) : std::nullopt) {}

  const std::string name;
  coppice::Level level;
  Pines pines;
  double gold;
  std::optional<Cart> cart;
  std::optional<coppice::Error> loss;

 private:
  static double NumberOr(const coppice::Actor& actor, const char* value, double designed) {
    const auto found = actor.values.find(value);
    return found != actor.values.end() && found->second.Number() != nullptr ? *found->second.Number() : designed;
  }

  void OnLoaded(const coppice::events::State& /*state*/, const coppice::events::LevelState& /*level*/) override {
    std::cout << name << " is loaded, with " << pines.List().size() << " pines\n";
  }

  void OnLost(const coppice::Error& cause) override { loss = cause; }

  void OnActorSpawned(const coppice::Actor& actor) override { OnActorChanged(actor); }

  void OnActorChanged(const coppice::Actor& actor) override {
    if (actor.name == "Chest") {
      gold = NumberOr(actor, "gold", kChestGold);
    } else if (actor.name == "Cart") {
      cart = {actor.at.value_or(kCartPlace), NumberOr(actor, "heading", 1)};
    }
  }

  void OnActorRemoved(const std::string& actor) override {
    if (actor == "Chest") {
      gold = 0;
    } else if (actor == "Cart") {
      cart.reset();
    }
  }
};

}  // namespace island
