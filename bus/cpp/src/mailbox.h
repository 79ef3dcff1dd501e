#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "coppice/result.h"
#include "worker.h"

namespace coppice::detail {

/// A game's callback on its way through other threads, which move it along and never copy or destroy the function.
template <class T>
using Reply = std::shared_ptr<Callback<T>>;

template <class T>
Reply<T> ReplyTo(Callback<T> callback) {
  return callback ? std::make_shared<Callback<T>>(std::move(callback)) : nullptr;
}

/// Carries outcomes and errors from any thread to Tick, in order.
class Mailbox {
 public:
  explicit Mailbox(std::function<void(const Error&)> on_error) : on_error_(std::move(on_error)) {}

  void Post(Task task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }

  /// Tells of a failure that no callback waits for.
  void PostError(Error error) {
    Post([this, error = std::move(error)] {
      if (on_error_) {
        on_error_(error);
      }
    });
  }

  template <class T>
  void PostResult(Reply<T> reply, Result<T> result) {
    if (reply) {
      Post([reply = std::move(reply), result = std::move(result)] { (*reply)(result); });
    } else if (!result) {
      PostError(result.error());
    }
  }

  /// Runs the oldest task, and returns false if there is none.
  bool RunOne() {
    Task task;
    {
      const std::lock_guard lock(mutex_);
      if (tasks_.empty()) {
        return false;
      }
      task.swap(tasks_.front());
      tasks_.pop_front();
    }
    task();
    return true;
  }

 private:
  std::function<void(const Error&)> on_error_;
  std::mutex mutex_;
  std::deque<Task> tasks_;
};

}  // namespace coppice::detail
