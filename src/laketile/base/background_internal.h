#pragma once

#include <functional>
#include <memory>

namespace arrow::internal {
class ThreadPool;
}

namespace laketile {

/// Runs tasks in their order on threads that it starts as they are needed. At its end it drops
/// those that have not begun, and waits for the others.
class Background {
 public:
  explicit Background(int most_threads);

  /// `task` must not throw.
  void Start(std::function<void()> task);

 private:
  std::shared_ptr<arrow::internal::ThreadPool> pool_;
};

}  // namespace laketile
