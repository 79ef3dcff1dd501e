#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace coppice::detail {

using Task = std::function<void()>;

/// Runs tasks in order on a thread of its own, which it starts with the first.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { Join(); }

  /// Drops a task that comes after Join.
  void Post(Task task);
  /// Returns once all tasks have run.
  void Join();

 private:
  void Run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool is_joining_ = false;
  std::thread thread_;
};

}  // namespace coppice::detail
