#include <algorithm>
#include <random>
#include <tuple>

#include "../src/designed.h"
#include "harness.h"
#include "plain_list.h"

namespace coppice::testing {
namespace {

void HoldOrderToAPlainList(Removal removal) {
  std::mt19937 random(3);
  const std::unique_ptr<detail::Order> order = detail::Order::For(removal);
  std::vector<detail::InstanceId> model;
  std::vector<detail::InstanceId> removed;
  detail::InstanceId next = 0;
  // It grows over many blocks and pages, drains, and grows again.
  for (int step = 0; step < 30'000; ++step) {
    const bool is_growing = step / 8000 % 2 == 0;
    if (model.empty() || random() % 10 < (is_growing ? 9U : 1U)) {
      const bool reuses = !removed.empty() && random() % 2 == 0;
      model.push_back(reuses ? removed.back() : next);
      removed.resize(removed.size() - (reuses ? 1 : 0));
      next += reuses ? 0 : 1;
      order->Append(model.back());
    } else {
      const std::size_t index = random() % model.size();
      removed.push_back(model[index]);
      EraseFrom(model, index, removal);
      order->Remove(index);
      EXPECT(!order->IndexOf(removed.back()));
    }
    EXPECT(order->Size() == model.size());
    const std::size_t probe = random() % (model.size() + 1);
    EXPECT(probe == model.size() || (order->At(probe) == model[probe] && order->IndexOf(model[probe]) == probe));
  }
}

TEST(AnOrderMirrorsAListThatSwaps) { HoldOrderToAPlainList(Removal::kSwaps); }
TEST(AnOrderMirrorsAListThatShifts) { HoldOrderToAPlainList(Removal::kShifts); }

/// Returns the instances in the least of the places that are nearest, by looking at all.
std::vector<detail::InstanceId> NearestStack(const std::vector<Instance>& instances, const Vec3& to, double reach) {
  const auto rank = [&to](const Instance& instance) {
    const Vec3 apart{instance.at.x - to.x, instance.at.y - to.y, instance.at.z - to.z};
    return std::tuple(apart.x * apart.x + apart.y * apart.y + apart.z * apart.z, instance.at.x, instance.at.y);
  };
  const auto is_nearer = [&rank](const Instance& a, const Instance& b) { return rank(a) < rank(b); };
  const Instance& nearest = *std::min_element(instances.begin(), instances.end(), is_nearer);
  std::vector<detail::InstanceId> stack;
  for (detail::InstanceId id = 0; id < instances.size(); ++id) {
    if (instances[id].at == nearest.at && std::get<0>(rank(nearest)) <= reach * reach) {
      stack.push_back(id);
    }
  }
  return stack;
}

TEST(ADesignFindsTheNearestStackWithinItsTolerance) {
  std::mt19937 random(4);
  const auto coordinate = [&random] { return static_cast<double>(random() % 30); };
  std::vector<Instance> instances(300);
  for (Instance& instance : instances) {
    instance.at = {coordinate(), coordinate(), 0};
  }
  const detail::Designed design(instances, 1);
  for (int round = 0; round < 500; ++round) {
    const Vec3 to{coordinate() + 0.5 * (round % 2), coordinate(), 0};
    const detail::Designed::Stack stack = design.StackAt(to);
    EXPECT(std::vector(stack.ids, stack.ids + stack.size) == NearestStack(instances, to, 1));
    for (std::uint32_t nth = 0; nth < stack.size; ++nth) {
      EXPECT(design.NthOf(stack.ids[nth]) == nth && design.SharesItsPlace(stack.ids[nth]) == (stack.size > 1));
    }
  }
}

}  // namespace
}  // namespace coppice::testing
