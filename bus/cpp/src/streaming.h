#pragma once

#include <set>
#include <string>
#include <vector>

#include "coppice/events.h"

// What a world's facts alone say of a shard's levels. The service goes by the same rules, H6 and H7.
namespace coppice::detail {

/// The set of levels that a shard is in.
class Membership {
 public:
  struct Moves {
    std::vector<std::string> entered;
    std::vector<std::string> left;
  };

  explicit Membership(std::string shard) : shard_(std::move(shard)) {}

  void Reset(const std::vector<std::string>& levels) { levels_ = {levels.begin(), levels.end()}; }
  /// Takes in the world's next fact.
  Moves Follow(const events::Event& fact);

 private:
  Moves MovesBy(const events::Event& fact) const;
  Moves Renamed(const std::vector<events::Rename>& renames) const;

  std::string shard_;
  std::set<std::string> levels_;
};

/// Says whether a fact may change a level's records without naming each, so that the level must be loaded again.
bool Outdates(const events::Event& fact, const std::string& level);

/// The actors that a fact brings into a level, or back, without saying all that they hold.
struct Arrivals {
  std::string level;
  std::vector<std::string> actors;
};

Arrivals ArrivalsBy(const events::Event& fact);

}  // namespace coppice::detail
