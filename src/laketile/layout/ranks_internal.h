#pragma once

// Layouts work on ranks, so that neither the type of a key nor the spread of its values matters.
// Given the sorted distinct values v0, v1, ... of a sample, the ranks are:
//
//   0 null   1 below v0   2 v0   3 between v0 and v1   4 v1   5 between v1 and v2 ...

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "laketile/delta/value_internal.h"

namespace laketile {

using Rank = uint32_t;

/// A row's place in the input, scaled to [0, kPositions). It splits rows whose keys are equal.
using Position = uint32_t;
inline constexpr Position kPositions = 1U << 31U;

/// One key's values in the sampled rows.
using KeySample = std::vector<std::optional<Value>>;

struct RankedSample {
  /// Of each sampled row.
  std::vector<Rank> ranks;
  /// Sorted.
  std::vector<Value> distinct;
  /// For each rank, and for one past the last, the sampled rows of a lower rank.
  std::vector<uint32_t> rows_below;
  /// The share of all filters on this key that reach the sampled rows. Above 0.
  double weight = 1;
};

[[nodiscard]] RankedSample RankSample(const KeySample& sample);

/// Tells apart only the ranks that a layout needs, which makes for a short search. Null is bin 0.
class Binner {
 public:
  /// Each of `edges` is the first rank of a bin.
  Binner(const RankedSample& sample, std::vector<Rank> edges);

  [[nodiscard]] uint32_t bin_count() const { return static_cast<uint32_t>(edges_.size()) + 1; }
  [[nodiscard]] uint32_t BinOfRank(Rank rank) const;

  void Assign(std::span<const Number> values, uint32_t* bins) const;
  void Assign(std::span<const Text> values, uint32_t* bins) const;

 private:
  void TabulateNumbers();
  [[nodiscard]] size_t BucketOf(Number value) const;

  std::vector<Rank> edges_;
  /// The lowest value of each bin after bin 0, in the key's form.
  std::vector<Number> numbers_;
  std::vector<std::string> texts_;

  // Buckets of equal width narrow the search for a number to `search_length_` bins.
  Number lowest_edge_ = 0;
  unsigned bucket_shift_ = 0;
  std::vector<uint32_t> first_bins_;
  uint32_t search_length_ = 0;
};

}  // namespace laketile
