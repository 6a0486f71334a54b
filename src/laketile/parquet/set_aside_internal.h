#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "laketile/base/memory_internal.h"
#include "laketile/parquet/column_internal.h"

namespace laketile {

/// Some of the rows that the rewrite of a file drops, kept as they pass so that their own reader
/// need not decode the file again. It is only a cache: what is not in it whole is read as usual.
class SetAsideRows {
 public:
  /// Of those leaves, it is to hold the rows that `others` does not delete. It takes from `budget`
  /// for good.
  SetAsideRows(RowMask others, std::set<size_t> leaves, MemoryBudget& budget)
      : others_(std::move(others)), leaves_(std::move(leaves)), budget_(&budget) {}

  [[nodiscard]] bool Wants(size_t leaf) const { return !is_closed_ && leaves_.contains(leaf); }

  /// Appends to `kept` its rows among those of `column` from `from` on, the first of which is at
  /// `position`. Where the budget is spent, it leaves them out.
  template <class T>
  void Collect(const Leaf& leaf, const Column<T>& column, Offset from, size_t position,
               Column<T>& kept);

  /// What one reader has collected in the row group that starts at `position`.
  void Put(int64_t position, size_t leaf, AnyColumn kept);

  /// Ends the rewrite, and lets readers take.
  void Close() { is_closed_ = true; }

  /// Empty unless it has all of its `rows` rows of that row group.
  [[nodiscard]] std::optional<AnyColumn> Take(int64_t position, size_t leaf, size_t rows);

 private:
  RowMask others_;
  std::set<size_t> leaves_;
  MemoryBudget* budget_;
  bool is_closed_ = false;
  std::mutex mutex_;
  std::map<std::pair<int64_t, size_t>, AnyColumn> columns_;
};

}  // namespace laketile
