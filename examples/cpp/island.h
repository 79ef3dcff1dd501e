#pragma once

#include <coppice/coppice.h>

#include <array>
#include <random>
#include <string>

// The island as it is designed: three square cells in a row along x, in metres.
namespace island {

inline constexpr coppice::Space kSpace{coppice::Axes::kZUpLeft, coppice::Unit::kMetre};
inline constexpr std::array<const char*, 3> kCellNames{"West", "Middle", "East"};
inline constexpr double kCellSize = 100;
inline constexpr double kLength = kCellSize * kCellNames.size();
inline constexpr std::size_t kChestCell = 1;
inline constexpr int kChestGold = 20;
inline constexpr std::size_t kCartCell = 0;
inline constexpr coppice::Vec3 kCartPlace{80, 50, 0};

/// Needs a place on the island.
inline std::size_t CellAt(double x) { return static_cast<std::size_t>(x / kCellSize); }

/// Stands for a cell's foliage as an engine would load it. Every server gets the same.
inline coppice::Component PinesOf(std::size_t cell) {
  std::mt19937 random(static_cast<unsigned>(cell));
  const auto offset = [&random] { return static_cast<double>(random() % 10'000) / 10'000 * kCellSize; };
  coppice::Component pines{"Foliage", "Pines", "SM_Pine", std::vector<coppice::Instance>(400)};
  for (coppice::Instance& pine : pines.instances) {
    pine.at = {static_cast<double>(cell) * kCellSize + offset(), offset(), 0};
  }
  return pines;
}

inline coppice::events::Design DesignOf(std::size_t cell) {
  coppice::DesignBuilder builder(kSpace);
  builder.AddComponent(PinesOf(cell));
  if (cell == kChestCell) {
    builder.AddActor({"Chest", "BP_Chest", coppice::Vec3{150, 40, 0}, {}, {}, {{"gold", kChestGold}}});
  }
  if (cell == kCartCell) {
    builder.AddActor({"Cart", "BP_Cart", kCartPlace});
  }
  return builder.Build();
}

/// A felled pine is back after half a minute, by the service's own clock.
inline coppice::events::Event Rules() {
  coppice::events::Event event;
  coppice::events::Rules& rules = event.mutable_rules_set();
  rules.reset_clock = coppice::events::Clock::real_time;
  rules.instances.emplace().regrow_after = 30;
  return event;
}

}  // namespace island
