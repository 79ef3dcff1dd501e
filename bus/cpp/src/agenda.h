#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <utility>

namespace coppice::detail {

enum class Progress : std::uint8_t {
  kDone,
  kMore,
  /// Another thread must finish something first.
  kWaiting,
};

/// Spreads nested loops over ticks, one small step at a time.
///
/// Jobs run in the order in which they were added. Those that a step adds run before its own job goes on, so code
/// that adds a loop within a loop runs as if it had been written with `for`.
class Agenda {
 public:
  using Job = std::function<Progress()>;

  bool IsEmpty() const { return jobs_.empty(); }

  void Add(Job job) { jobs_.insert(running_.value_or(jobs_.end()), std::move(job)); }

  template <class Action>
  void Do(Action action) {
    Add([action = std::move(action)] {
      action();
      return Progress::kDone;
    });
  }

  /// Visits an element a step. The list must last, unchanged, until the agenda is empty.
  template <class List, class Visitor>
  void ForEach(const List& list, Visitor visit) {
    Add([&list, visit = std::move(visit), next = std::size_t{0}]() mutable {
      if (next == list.size()) {
        return Progress::kDone;
      }
      visit(list[next]);
      ++next;
      return Progress::kMore;
    });
  }

  /// Visits a key of an ordered map a step. The map must last until the agenda is empty, but may change.
  template <class Map, class Visitor>
  void ForEachKey(const Map& map, Visitor visit) {
    Add([&map, visit = std::move(visit), last = std::optional<typename Map::key_type>()]() mutable {
      const auto next = last ? map.upper_bound(*last) : map.begin();
      if (next == map.end()) {
        return Progress::kDone;
      }
      last = next->first;
      visit(*last);
      return Progress::kMore;
    });
  }

  /// Needs an agenda that isn't empty.
  Progress Step() {
    const auto job = jobs_.begin();
    running_ = job;
    const Progress progress = (*job)();
    running_.reset();
    if (progress == Progress::kDone) {
      jobs_.erase(job);
    }
    return progress;
  }

 private:
  std::list<Job> jobs_;
  std::optional<std::list<Job>::iterator> running_;
};

}  // namespace coppice::detail
