#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include <memory>
#include "laketile/base/memory_internal.h"
#include "laketile/base/run_options.h"
#include "laketile/base/thread_pool_internal.h"

namespace laketile {

/// The threads, memory, progress and warnings of one operation. Safe to share between threads.
class Execution {
 public:
  /// Throws Error(kInvalidOption) for a thread count or a memory limit that is out of range.
  explicit Execution(RunOptions options);
  /// For one of many that read logs side by side on the threads of `shared`. It stages no rows.
  [[nodiscard]] static Execution Beside(const Execution& shared) {
    return {shared.options_, shared};
  }

  [[nodiscard]] const RunOptions& options() const { return options_; }
  [[nodiscard]] const Settings& settings() const { return options_.settings; }
  [[nodiscard]] int threads() const { return pool_->threads(); }

  /// ThreadPool::ForEach, with a check for cancellation before each item.
  void ForEach(size_t count, const std::function<void(size_t)>& body);
  /// The same for items that are too quick to be worth handing out one by one.
  void ForEachBatched(size_t count, const std::function<void(size_t)>& body);
  /// The same for items that wait for a network, on more threads than there are cores.
  void ForEachWaiting(size_t count, const std::function<void(size_t)>& body);
  /// Runs such an item in the background. It must not throw, and may never be begun.
  void StartWaiting(std::function<void()> task);
  /// How many of those run at once.
  [[nodiscard]] int waiting_threads() const;
  void ThrowIfCancelled() const;

  /// For rows that wait between routing and encoding. What does not fit is spilled.
  [[nodiscard]] MemoryBudget& staging_budget() { return staging_budget_; }
  /// What each thread may use for the batch or the row group in its hands.
  [[nodiscard]] int64_t thread_bytes() const { return usable_bytes_ / 2 / threads(); }

  /// Progress is work done over work expected, in any one unit.
  void ExpectWork(int64_t units);
  void FinishWork(int64_t units);

  /// A warning that was given before is not repeated.
  void Warn(std::string warning);
  [[nodiscard]] std::vector<std::string> warnings();

 private:
  struct Waiters;

  Execution(RunOptions options, const Execution& shared);
  [[nodiscard]] Waiters& waiters();

  RunOptions options_;
  int64_t usable_bytes_;
  std::shared_ptr<ThreadPool> pool_;
  std::shared_ptr<Waiters> waiters_;
  MemoryBudget staging_budget_;
  std::mutex mutex_;
  int64_t expected_work_ = 0;
  int64_t finished_work_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace laketile
