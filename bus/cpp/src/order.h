#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "coppice/tracker.h"

namespace coppice::detail {

/// Names an instance while its index changes. It is its position in the design, or a later number if that lacks it.
using InstanceId = std::uint32_t;

/// Mirrors where an engine keeps each instance in its list. No method ever takes time for the whole list.
class Order {
 public:
  /// Returns an empty one. Its methods take constant time for kSwaps, and logarithmic time for kShifts.
  static std::unique_ptr<Order> For(Removal removal);

  virtual ~Order() = default;

  virtual std::size_t Size() const = 0;
  virtual InstanceId At(std::size_t index) const = 0;
  virtual std::optional<std::size_t> IndexOf(InstanceId id) const = 0;
  /// Puts an id that is not in the list at its end.
  virtual void Append(InstanceId id) = 0;
  virtual void Remove(std::size_t index) = 0;
};

}  // namespace coppice::detail
