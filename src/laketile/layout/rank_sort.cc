#include <vector>

#include "laketile/base/vectorize_internal.h"
#include "laketile/layout/rank_sort_internal.h"

namespace laketile {
namespace {

// Several columns as one number for each row, of the same order.
struct Digit {
  Buffer<uint32_t> values;
  size_t limit = 1;
};

LAKETILE_VECTORIZED void AppendRanks(std::span<const uint32_t> ranks, uint32_t limit,
                                     uint32_t* __restrict values) {
  for (size_t row = 0; row < ranks.size(); ++row) values[row] = (values[row] * limit) + ranks[row];
}

class RankSort {
 public:
  RankSort(size_t rows, Execution& execution)
      : execution_(&execution),
        rows_(rows),
        parts_(std::clamp<size_t>(rows / kLeastRowsPerPart, 1,
                                  std::min(execution.threads(), kMostParts))) {}

  void Add(const RankedRows& column) {
    // Beyond this, clearing the counts and missing the cache in them cost more than another pass.
    const size_t most = std::clamp<size_t>(2 * rows_, 256, 1U << 20U);
    const auto fits = [&] {
      return !digits_.empty() && digits_.back().limit * column.limit <= most;
    };
    if (!digits_.empty() && !fits()) CloseGaps(digits_.back());
    if (!fits()) digits_.push_back({.values = Buffer<uint32_t>(rows_)});
    Digit& digit = digits_.back();
    ForEachPart([&](size_t, size_t begin, size_t end) {
      if (digit.limit == 1) std::fill(&digit.values[begin], &digit.values[end], 0);
      AppendRanks(column.ranks.subspan(begin, end - begin), column.limit, &digit.values[begin]);
    });
    digit.limit *= column.limit;
  }

  Buffer<uint32_t> Finish() && {
    Buffer<uint32_t> order;
    for (; !digits_.empty(); digits_.pop_back()) order = SortBy(std::move(digits_.back()), order);
    return order;
  }

 private:
  static constexpr size_t kLeastRowsPerPart = 100'000;
  // Each has counts of its own, which one thread adds up.
  static constexpr int kMostParts = 4;

  void ForEachPart(const std::function<void(size_t part, size_t begin, size_t end)>& body) const {
    execution_->ForEach(parts_, [&](size_t part) {
      body(part, rows_ * part / parts_, rows_ * (part + 1) / parts_);
    });
  }

  // For each part, how often it has each value.
  [[nodiscard]] std::vector<Buffer<uint32_t>> Count(const Digit& digit) const {
    std::vector<Buffer<uint32_t>> counts(parts_);
    ForEachPart([&](size_t part, size_t begin, size_t end) {
      uint32_t* count = (counts[part] = Buffer<uint32_t>(digit.limit, 0)).data();
      for (const uint32_t value : digit.values.Slice(begin, end)) ++count[value];
    });
    return counts;
  }

  // Columns that follow from each other leave most combinations unused.
  void CloseGaps(Digit& digit) const {
    std::vector<Buffer<uint32_t>> counts = Count(digit);
    uint32_t used = 0;
    for (size_t value = 0; value < digit.limit; ++value) {
      uint32_t any = 0;
      for (const Buffer<uint32_t>& count : counts) any |= count[value];
      counts[0][value] = std::exchange(used, used + (any != 0 ? 1 : 0));
    }
    digit.limit = used;
    ForEachPart([&](size_t, size_t begin, size_t end) {
      Gather(counts[0].data(), digit.values.Slice(begin, end), &digit.values[begin]);
    });
  }

  // A counting sort of `order`, or of all rows if that is empty.
  [[nodiscard]] Buffer<uint32_t> SortBy(Digit digit, const Buffer<uint32_t>& order) const {
    Buffer<uint32_t> sorted(rows_);
    if (!order.empty()) {
      ForEachPart([&](size_t, size_t begin, size_t end) {
        Gather(digit.values.data(), order.Slice(begin, end), &sorted[begin]);
      });
      std::swap(digit.values, sorted);
    }
    std::vector<Buffer<uint32_t>> starts = Count(digit);
    uint32_t before = 0;
    for (size_t value = 0; value < digit.limit; ++value) {
      for (Buffer<uint32_t>& start : starts) before += std::exchange(start[value], before);
    }
    ForEachPart([&](size_t part, size_t begin, size_t end) {
      uint32_t* next = starts[part].data();
      for (size_t i = begin; i < end; ++i)
        sorted[next[digit.values[i]]++] = order.empty() ? static_cast<uint32_t>(i) : order[i];
    });
    return sorted;
  }

  Execution* execution_;
  size_t rows_;
  size_t parts_;
  std::vector<Digit> digits_;
};

}  // namespace

Buffer<uint32_t> OrderByRanks(std::span<const RankedRows> columns, Execution& execution) {
  RankSort sort(columns.front().ranks.size(), execution);
  for (const RankedRows& column : columns) sort.Add(column);
  return std::move(sort).Finish();
}

}  // namespace laketile
