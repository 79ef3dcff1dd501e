#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "coppice/instance.h"
#include "order.h"

namespace coppice::detail {

/// Finds a component's design instances, in Coppice's space. It never changes, so threads may share it.
class Designed {
 public:
  /// The instances in one place, in the design's order.
  struct Stack {
    const InstanceId* ids = nullptr;
    std::uint32_t size = 0;
  };

  Designed(std::vector<Instance> instances, double tolerance);

  InstanceId Size() const { return static_cast<InstanceId>(instances_.size()); }
  bool Has(InstanceId id) const { return id < Size(); }
  const Instance& At(InstanceId id) const { return instances_[id]; }
  /// Most instances stand alone, and their bit is more likely to be in the processor's cache than their nth.
  std::uint32_t NthOf(InstanceId id) const { return shares_[id] ? nths_[id] : 0; }
  bool SharesItsPlace(InstanceId id) const { return shares_[id]; }

  /// Returns the stack that is nearest to a place, within the tolerance.
  Stack StackAt(const Vec3& place) const;
  std::optional<InstanceId> WithSkinnedId(std::int32_t skinned) const;

 private:
  /// One place of the design.
  struct Node {
    Vec3 at;
    /// Its stretch of members_.
    std::uint32_t first = 0;
    std::uint32_t size = 0;
    double Vec3::*axis = &Vec3::x;
  };
  struct Search;

  void GroupByPlace();
  void BuildTree(std::size_t from, std::size_t to);
  void SearchTree(std::size_t from, std::size_t to, Search& search) const;

  std::vector<Instance> instances_;
  double tolerance_;
  std::vector<InstanceId> members_;
  std::vector<std::uint32_t> nths_;
  std::vector<bool> shares_;
  /// A k-d tree: the middle node of any stretch splits that along its axis.
  std::vector<Node> nodes_;
  std::unordered_map<std::int32_t, InstanceId> skinned_;
};

}  // namespace coppice::detail
