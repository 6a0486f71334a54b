#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>

#include "laketile/base/sort_internal.h"
#include "laketile/base/vectorize_internal.h"
#include "laketile/layout/sort_key_internal.h"

namespace laketile {
namespace {

// Every column counts towards a key's score, but only so many are tried as its parts.
constexpr size_t kMostCandidates = 32;
constexpr size_t kMostKeyColumns = 12;
constexpr size_t kLanes = 8;
constexpr uint32_t kNone = ~0U;

// Readers take a long run in one step, which is worth this many bits a row to us.
constexpr double kLongRunBits = 5;
constexpr double kLongRunRows = 64;
// Each column of the key costs time to sort by.
constexpr double kLeastGain = 0.005;
// A key decides a column that differs less often than this within its groups.
constexpr double kDecided = 1e-3;

// The sample under a key, and what follows from it for the whole row group.
struct Grouping {
  std::vector<size_t> key;
  /// For each drawn row.
  std::vector<uint32_t> group_of;
  uint32_t drawn_groups = 1;
  double groups = 1;
  /// For each column, the chance that it differs between two rows of a group, and how often it
  /// does between the last row of one group and the first of the next.
  std::vector<double> differs_within;
  std::vector<double> changes_between;
  /// In bits a row.
  double cost = 0;
};

using Pairs = std::vector<std::pair<uint32_t, uint32_t>>;

// `rows` has `width` ranks for each row, a multiple of kLanes.
LAKETILE_VECTORIZED void CountDifferences(const uint32_t* rows, size_t width, const Pairs& pairs,
                                          uint32_t* __restrict counts) {
  for (size_t first = 0; first < width; first += kLanes) {
    std::array<uint32_t, kLanes> sums{};
    for (const auto& [one, other] : pairs) {
      const uint32_t* a = rows + (one * width) + first;
      const uint32_t* b = rows + (other * width) + first;
#pragma GCC unroll 1
      for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[lane] != b[lane] ? 1 : 0;
    }
    std::ranges::copy(sums, counts + first);
  }
}

// What a row of a column costs if its value changes at this share of the rows.
double ColumnCost(double bits, double change_rate) {
  // A run takes a header and a whole number of bytes, and its first values are often packed.
  const double rows_to_pay = 3 + ((8 + (8 * std::ceil(bits / 8))) / bits);
  const double stays = std::log1p(-std::min(change_rate, 0.999));
  return -(bits * std::expm1(rows_to_pay * stays)) -
         (kLongRunBits * std::expm1(kLongRunRows * stays));
}

class KeySearch {
 public:
  explicit KeySearch(const RowSample& sample)
      : sample_(&sample),
        columns_(sample.ranks.size()),
        drawn_(sample.ranks.front().size()),
        width_((columns_ + kLanes - 1) / kLanes * kLanes),
        by_row_(drawn_ * width_, 0),
        orders_(columns_) {
    for (size_t column = 0; column < columns_; ++column) {
      for (size_t row = 0; row < drawn_; ++row)
        by_row_[(row * width_) + column] = sample.ranks[column][row];
    }
  }

  SortKey Run() {
    const Grouping whole = Whole();
    std::vector<Grouping> firsts = ChooseCandidates(whole);
    std::vector<Grouping> keys;
    keys.push_back(ByCardinality(whole, firsts));
    // To save the most at once finds a column that decides many others. To save the most for the
    // splitting done finds several that together decide more.
    for (const bool thrifty : {false, true}) keys.push_back(Greedy(whole, firsts, thrifty));
    const Grouping best =
        LedByCoarser(*std::ranges::min_element(keys, {}, &Grouping::cost), whole, firsts);
    return {.columns = best.key, .group_rows = rows() / best.groups};
  }

 private:
  [[nodiscard]] double rows() const { return static_cast<double>(sample_->rows); }

  [[nodiscard]] Grouping Whole() const {
    Grouping whole{.group_of = std::vector<uint32_t>(drawn_),
                   .differs_within = std::vector<double>(columns_, 1),
                   .changes_between = std::vector<double>(columns_)};
    Pairs pairs;
    // Rows that lie near each other may be alike, and stay so only until they are sorted.
    for (uint32_t row = 0; row < drawn_ / 2; ++row) pairs.emplace_back(row, row + (drawn_ / 2));
    Score(pairs, whole);
    return whole;
  }

  // Returns the key of each candidate alone.
  std::vector<Grouping> ChooseCandidates(const Grouping& whole) {
    candidates_.resize(columns_);
    std::ranges::iota(candidates_, 0);
    std::ranges::stable_sort(candidates_, {}, [&](size_t column) {
      return -sample_->bits[column] / (0.1 - std::log(1.001 - whole.differs_within[column]));
    });
    candidates_.resize(std::min(columns_, kMostCandidates));
    for (const size_t column : candidates_) {
      const std::vector<int64_t> ranks(sample_->ranks[column].begin(),
                                       sample_->ranks[column].end());
      orders_[column] = SortedOrder(ranks);
    }
    return Extensions(whole);
  }

  [[nodiscard]] std::vector<Grouping> Extensions(const Grouping& grouping) const {
    std::vector<Grouping> extended;
    for (const size_t column : candidates_) {
      if (grouping.differs_within[column] > kDecided) extended.push_back(Extend(grouping, column));
    }
    return extended;
  }

  [[nodiscard]] Grouping ByCardinality(Grouping grouping, std::vector<Grouping>& firsts) const {
    std::ranges::stable_sort(firsts, {}, &Grouping::groups);
    for (const Grouping& first : firsts) {
      if (IsSpent(grouping)) break;
      grouping = Extend(grouping, first.key[0]);
    }
    return grouping;
  }

  [[nodiscard]] Grouping Greedy(Grouping grouping, std::vector<Grouping> choices,
                                bool thrifty) const {
    while (!choices.empty()) {
      const auto best = std::ranges::max_element(choices, {}, [&](const Grouping& choice) {
        return (grouping.cost - choice.cost) /
               (thrifty ? 0.2 + std::log(choice.groups / grouping.groups) : 1);
      });
      if (grouping.cost - best->cost <= kLeastGain * grouping.cost) break;
      grouping = std::move(*best);
      if (IsSpent(grouping)) break;
      choices = Extensions(grouping);
    }
    return grouping;
  }

  // A column that the key decides, as an order does its seller, splits no group when it goes in
  // front, and gets longer runs. `firsts` are by ascending cardinality.
  [[nodiscard]] Grouping LedByCoarser(Grouping best, Grouping lead,
                                      const std::vector<Grouping>& firsts) const {
    const std::vector<size_t> rest = best.key;
    for (const Grouping& first : firsts) {
      const size_t column = first.key[0];
      if (best.key.size() == kMostKeyColumns || first.groups * kLongRunRows > rows()) break;
      if (best.differs_within[column] > 10 * kDecided || std::ranges::contains(rest, column))
        continue;
      Grouping longer = Extend(lead, column);
      Grouping whole = longer;
      for (const size_t next : rest) whole = Extend(whole, next);
      if (best.cost - whole.cost <= kLeastGain * best.cost) continue;
      lead = std::move(longer);
      best = std::move(whole);
    }
    return best;
  }

  [[nodiscard]] bool IsSpent(const Grouping& grouping) const {
    return grouping.key.size() == kMostKeyColumns || 4 * grouping.groups > rows();
  }

  // In the column's order, a row is in the new group of the last row of its old one, or in none
  // yet.
  [[nodiscard]] Grouping Extend(const Grouping& old, size_t column) const {
    const Buffer<uint32_t>& ranks = sample_->ranks[column];
    Grouping next = old;
    next.key.push_back(column);
    std::vector<uint32_t> last_row(old.drawn_groups, kNone);
    std::vector<uint32_t> sizes;
    Pairs pairs;
    pairs.reserve(drawn_);
    for (const uint32_t row : orders_[column]) {
      const uint32_t mate = std::exchange(last_row[old.group_of[row]], row);
      if (mate != kNone && ranks[mate] == ranks[row]) {
        ++sizes[next.group_of[row] = next.group_of[mate]];
        pairs.emplace_back(mate, row);
      } else {
        next.group_of[row] = static_cast<uint32_t>(sizes.size());
        sizes.push_back(1);
      }
    }
    next.drawn_groups = static_cast<uint32_t>(sizes.size());
    next.groups = std::clamp(EstimateGroups(sizes), old.groups, rows());
    for (size_t other = 0; other < columns_; ++other) {
      next.changes_between[other] +=
          (next.groups - old.groups) * (other == column ? 1 : old.differs_within[other]);
    }
    next.differs_within[column] = 0;
    Score(pairs, next);
    return next;
  }

  // Groups that were drawn once and twice tell how many were not drawn (Chao and Lin, 2012).
  [[nodiscard]] double EstimateGroups(std::span<const uint32_t> sizes) const {
    const auto seen = static_cast<double>(sizes.size());
    const auto once = static_cast<double>(std::ranges::count(sizes, 1));
    const auto twice = static_cast<double>(std::ranges::count(sizes, 2));
    const auto drawn = static_cast<double>(drawn_);
    if (once == 0 || drawn == rows()) return seen;
    return seen + (once * once / ((2 * twice) + (once * drawn / (rows() - drawn))));
  }

  // `pairs` are rows of one group. With few of them, what held before the last split counts too.
  void Score(const Pairs& pairs, Grouping& grouping) const {
    constexpr double kPriorPairs = 2;
    std::vector<uint32_t> differences(width_);
    CountDifferences(by_row_.data(), width_, pairs, differences.data());
    grouping.cost = 0;
    for (size_t column = 0; column < columns_; ++column) {
      double& differs = grouping.differs_within[column];
      differs = (differences[column] + (kPriorPairs * differs)) /
                (static_cast<double>(pairs.size()) + kPriorPairs);
      const double changes =
          grouping.changes_between[column] + ((rows() - grouping.groups) * differs);
      grouping.cost += ColumnCost(sample_->bits[column], changes / rows());
    }
  }

  const RowSample* sample_;
  size_t columns_;
  size_t drawn_;
  size_t width_;
  Buffer<uint32_t> by_row_;
  std::vector<size_t> candidates_;
  /// For each candidate, the drawn rows by their ranks.
  std::vector<Buffer<uint32_t>> orders_;
};

}  // namespace

std::vector<size_t> DrawRows(size_t rows) {
  // Of groups of any size, this many rows hold enough pairs to judge by.
  const double share = std::min(1.0, 8 / std::sqrt(static_cast<double>(rows)));
  std::minstd_rand random;  // NOLINT(*-seed*, cert-msc*): the same input should give the same file.
  std::geometric_distribution<size_t> gap(std::min(share, 0.999));
  std::vector<size_t> drawn;
  for (size_t row = 0; row < rows; row += 1 + gap(random)) drawn.push_back(row);
  return drawn;
}

SortKey SearchSortKey(const RowSample& sample) {
  if (sample.ranks.empty()) return {.group_rows = static_cast<double>(sample.rows)};
  return KeySearch(sample).Run();
}

}  // namespace laketile
