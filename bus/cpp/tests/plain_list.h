#pragma once

#include <utility>
#include <vector>

#include "coppice/tracker.h"

namespace coppice::testing {

template <class T>
void EraseFrom(std::vector<T>& list, std::size_t index, Removal removal) {
  if (removal == Removal::kSwaps) {
    std::swap(list.at(index), list.back());
    index = list.size() - 1;
  }
  list.erase(list.begin() + static_cast<std::ptrdiff_t>(index));
}

/// An engine's list, which counts the client's calls.
struct PlainList final : InstanceList {
  void Add(const Instance& instance) override {
    ++calls;
    instances.push_back(instance);
  }

  void Set(std::size_t index, const Instance& instance) override {
    ++calls;
    instances.at(index) = instance;
  }

  void Remove(std::size_t index) override {
    ++calls;
    EraseFrom(instances, index, removal);
  }

  std::vector<Instance> instances;
  Removal removal = Removal::kSwaps;
  int calls = 0;
};

}  // namespace coppice::testing
