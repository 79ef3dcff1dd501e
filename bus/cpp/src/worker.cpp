#include "worker.h"

#include <utility>

namespace coppice::detail {

void Worker::Post(Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (is_joining_) {
      return;
    }
    tasks_.push_back(std::move(task));
    if (!thread_.joinable()) {
      thread_ = std::thread(&Worker::Run, this);
    }
  }
  changed_.notify_one();
}

void Worker::Join() {
  {
    const std::lock_guard lock(mutex_);
    is_joining_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) {
    thread_.join();
  }
}

void Worker::Run() {
  for (;;) {
    // The task is also destroyed outside the lock, since it may hold something large.
    Task task;
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return is_joining_ || !tasks_.empty(); });
      if (tasks_.empty()) {
        return;
      }
      task.swap(tasks_.front());
      tasks_.pop_front();
    }
    task();
  }
}

}  // namespace coppice::detail
