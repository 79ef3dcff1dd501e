#pragma once

#include <cstddef>
#include <vector>

namespace coppice::detail {

/// An array that grows without ever moving more than a page, so that no frame pays for a million elements.
template <class T>
class PagedArray {
 public:
  std::size_t Size() const { return size_; }
  T& operator[](std::size_t i) { return pages_[i / kPageSize][i % kPageSize]; }
  const T& operator[](std::size_t i) const { return pages_[i / kPageSize][i % kPageSize]; }

  /// Adds default elements until there are at least so many.
  void GrowTo(std::size_t size) {
    for (; size_ < size; ++size_) {
      if (size_ % kPageSize == 0) {
        pages_.emplace_back();
      }
      pages_.back().emplace_back();
    }
  }

 private:
  static constexpr std::size_t kPageSize = 4096;

  std::vector<std::vector<T>> pages_;
  std::size_t size_ = 0;
};

}  // namespace coppice::detail
