#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "laketile/base/background_internal.h"
#include "laketile/base/error.h"
#include "laketile/base/execution_internal.h"
#include "laketile/base/units.h"

namespace laketile {
namespace {

constexpr int64_t kMinMemoryLimit = 64 * kMiB;
constexpr int64_t kMinMemoryPerThread = 128 * kMiB;
// What the allocator holds for a thread beyond the blocks in use, as measured.
constexpr int64_t kAllocatorBytesPerThread = 48 * kMiB;
constexpr int kMaxThreads = 1024;

int64_t MemoryLimit(const RunOptions& options) {
  if (!options.memory_limit_bytes) return std::max(kMinMemoryLimit, AvailableMemory() * 2 / 5);
  if (*options.memory_limit_bytes < kMinMemoryLimit) {
    throw Error(
        ErrorCode::kInvalidOption,
        fmt::format("a memory limit of {} is too small", FormatBytes(*options.memory_limit_bytes)),
        fmt::format("Allow at least {}.", FormatBytes(kMinMemoryLimit)));
  }
  return *options.memory_limit_bytes;
}

int ThreadCount(const RunOptions& options, int64_t memory_limit) {
  if (options.threads && (*options.threads < 1 || *options.threads > kMaxThreads)) {
    throw Error(ErrorCode::kInvalidOption,
                fmt::format("the thread count cannot be {}", *options.threads),
                fmt::format("Choose from 1 to {}.", kMaxThreads));
  }
  const int wanted = options.threads ? *options.threads : AvailableCores();
  return static_cast<int>(std::clamp<int64_t>(memory_limit / kMinMemoryPerThread, 1, wanted));
}

}  // namespace

// Only remote stores need them, so they are made at their first use.
struct Execution::Waiters {
  std::once_flag made;
  std::unique_ptr<ThreadPool> loops;
  std::unique_ptr<Background> background;
};

Execution::Execution(RunOptions options)
    : options_(std::move(options)),
      usable_bytes_(MemoryLimit(options_)),
      pool_(std::make_shared<ThreadPool>(ThreadCount(options_, usable_bytes_))),
      waiters_(std::make_shared<Waiters>()),
      staging_budget_(0) {
  usable_bytes_ -= (threads() - 1) * kAllocatorBytesPerThread;
  staging_budget_.Release(usable_bytes_ / 2);
}

Execution::Execution(RunOptions options, const Execution& shared)
    : options_(std::move(options)),
      usable_bytes_(shared.usable_bytes_),
      pool_(shared.pool_),
      waiters_(shared.waiters_),
      staging_budget_(0) {}

void Execution::ForEach(size_t count, const std::function<void(size_t)>& body) {
  pool_->ForEach(count, [&](size_t item) {
    ThrowIfCancelled();
    body(item);
  });
}

void Execution::ForEachBatched(size_t count, const std::function<void(size_t)>& body) {
  constexpr size_t kBatch = 256;
  ForEach((count + kBatch - 1) / kBatch, [&](size_t batch) {
    for (size_t i = batch * kBatch; i < std::min(count, (batch + 1) * kBatch); ++i) body(i);
  });
}

int Execution::waiting_threads() const {
  // A request in flight takes up to an eighth of this.
  constexpr int64_t kBytesPerThread = 64 * kMiB;
  return static_cast<int>(std::clamp<int64_t>(usable_bytes_ / kBytesPerThread, 4, 32));
}

Execution::Waiters& Execution::waiters() {
  std::call_once(waiters_->made, [&] {
    waiters_->loops = std::make_unique<ThreadPool>(waiting_threads());
    waiters_->background = std::make_unique<Background>(waiting_threads());
  });
  return *waiters_;
}

void Execution::ForEachWaiting(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1) return ForEach(count, body);
  waiters().loops->ForEach(count, [&](size_t item) {
    ThrowIfCancelled();
    body(item);
  });
}

void Execution::StartWaiting(std::function<void()> task) {
  waiters().background->Start(std::move(task));
}

void Execution::ThrowIfCancelled() const {
  if (options_.should_cancel && options_.should_cancel()) {
    throw Error(ErrorCode::kCancelled, "it was interrupted");
  }
}

void Execution::ExpectWork(int64_t units) {
  const std::scoped_lock lock(mutex_);
  expected_work_ += units;
}

void Execution::FinishWork(int64_t units) {
  const std::scoped_lock lock(mutex_);
  finished_work_ += units;
  if (options_.on_progress && expected_work_ > 0) {
    options_.on_progress(
        std::min(1.0, static_cast<double>(finished_work_) / static_cast<double>(expected_work_)));
  }
}

void Execution::Warn(std::string warning) {
  const std::scoped_lock lock(mutex_);
  if (!std::ranges::contains(warnings_, warning)) warnings_.push_back(std::move(warning));
}

std::vector<std::string> Execution::warnings() {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

}  // namespace laketile
