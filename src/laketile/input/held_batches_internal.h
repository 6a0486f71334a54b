#pragma once

#include <deque>

#include "laketile/base/compute_internal.h"
#include "laketile/base/memory_internal.h"

namespace laketile {

/// Spares parsing a file again after its types have been found, if there is memory for all of it.
class HeldBatches {
 public:
  explicit HeldBatches(MemoryBudget& budget) : budget_(&budget) {}
  HeldBatches(const HeldBatches&) = delete;
  HeldBatches& operator=(const HeldBatches&) = delete;
  ~HeldBatches() { Clear(); }

  void Add(BatchPtr batch) {
    // Twice, since the writer's own rows take a half of this budget.
    const int64_t bytes = 2 * BytesOf(*batch);
    is_whole_ = is_whole_ && budget_->TryReserve(bytes);
    if (!is_whole_) return Clear();
    reserved_ += bytes;
    batches_.push_back(std::move(batch));
  }

  /// Whether it has had room for every batch.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  /// Null once there are none.
  [[nodiscard]] BatchPtr Take() {
    if (batches_.empty()) return nullptr;
    BatchPtr batch = std::move(batches_.front());
    batches_.pop_front();
    return batch;
  }

 private:
  void Clear() {
    batches_.clear();
    budget_->Release(std::exchange(reserved_, 0));
  }

  MemoryBudget* budget_;
  std::deque<BatchPtr> batches_;
  int64_t reserved_ = 0;
  bool is_whole_ = true;
};

}  // namespace laketile
