#include <algorithm>
#include <map>
#include <numeric>

#include "laketile/layout/layout_internal.h"
#include "support.h"

namespace laketile {
namespace {

TEST(Binner, PutsEachNumberInTheBinOfItsRank) {
  auto random = Seeded(2);
  for (unsigned shift = 0; shift < 64; shift += 3) {
    std::vector<Number> values(300);
    // Bunched near zero, so that buckets of equal width hold unequal numbers of edges.
    for (Number& value : values) value = static_cast<Number>(random() >> (random() % (shift + 1)));
    const RankedSample sample = RankSample(KeySample(values.begin(), values.end()));
    std::vector<Rank> edges(random() % 100);
    for (Rank& edge : edges) edge = 2 + (random() % (2 * sample.distinct.size()));
    const Binner binner(sample, edges);
    std::vector<uint32_t> bins(values.size());
    binner.Assign(values, bins.data());
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_EQ(bins[i], binner.BinOfRank(sample.ranks[i]));
  }
}

TEST(CurveIndices, HilbertStepsToANeighbourEachTime) {
  for (const size_t dimensions : {2U, 3U, 4U}) {
    // The corner that the curve fills first, eight places a side.
    const uint32_t count = 1U << (3 * dimensions);
    std::vector<std::vector<uint32_t>> axes(dimensions);
    for (uint32_t point = 0; point < count; ++point) {
      for (size_t i = 0; i < dimensions; ++i) axes[i].push_back((point >> (3 * i)) % 8);
    }
    std::vector used_up = axes;
    std::vector<Number> indices(count);
    CurveIndices(LayoutKind::kHilbert, used_up, indices);
    std::vector<uint32_t> point_at(count);
    for (uint32_t point = 0; point < count; ++point) point_at.at(indices[point]) = point;
    for (uint32_t step = 1; step < count; ++step) {
      int64_t distance = 0;
      for (const auto& axis : axes)
        distance += std::abs(int64_t{axis[point_at[step]]} - axis[point_at[step - 1]]);
      ASSERT_EQ(distance, 1);
    }
  }
}

// Rows whose keys are drawn evenly from `distinct[key]` values, laid out into files.
class LaidOut {
 public:
  static constexpr size_t kRows = 40'000;

  LaidOut(LayoutKind kind, const std::vector<uint64_t>& distinct, int64_t files) {
    auto random = Seeded(3);
    Sample sample{.positions = std::vector<Position>(kRows)};
    std::ranges::iota(sample.positions, 0);
    for (const uint64_t count : distinct) {
      for (Number& value : keys_.emplace_back(kRows)) value = static_cast<Number>(random() % count);
      sample.keys.emplace_back(keys_.back().begin(), keys_.back().end());
    }
    Execution execution({});
    const Layout layout(kind, sample, {.files = files}, execution);
    std::vector bins(keys_.size(), std::vector<uint32_t>(kRows));
    for (size_t key = 0; key < keys_.size(); ++key)
      layout.binner(key).Assign(keys_[key], bins[key].data());
    std::vector<uint32_t> cells(kRows);
    layout.Route(std::vector<std::span<const uint32_t>>(bins.begin(), bins.end()), sample.positions,
                 cells);
    for (size_t row = 0; row < kRows; ++row) files_[cells[row]].push_back(row);
  }

  [[nodiscard]] std::vector<size_t> FileRows() const {
    std::vector<size_t> sizes;
    for (const auto& [cell, rows] : files_) sizes.push_back(rows.size());
    return sizes;
  }

  /// The share of rows that an equality filter on one key cannot skip, over all keys.
  [[nodiscard]] double ScanShare() const {
    constexpr size_t kProbes = 1000;
    double scanned = 0;
    for (const std::vector<Number>& key : keys_) {
      for (const auto& [cell, rows] : files_) {
        const auto [low, high] =
            std::ranges::minmax(rows, {}, [&](size_t row) { return key[row]; });
        for (const Number probe : std::span(key).first(kProbes))
          scanned += key[low] <= probe && probe <= key[high] ? static_cast<double>(rows.size()) : 0;
      }
    }
    return scanned / kRows / kProbes / static_cast<double>(keys_.size());
  }

 private:
  std::vector<std::vector<Number>> keys_;
  std::map<uint32_t, std::vector<size_t>> files_;
};

TEST(Tiles, ComeNearTheBestScanAndBeatTheCurves) {
  for (const uint64_t distinct : {10U, 1'000'000U}) {
    const double tiles = LaidOut(LayoutKind::kTiles, {1000, distinct}, 100).ScanShare();
    EXPECT_LT(tiles, 0.11);  // A grid of ten by ten scans a tenth.
    for (const LayoutKind curve : {LayoutKind::kHilbert, LayoutKind::kZOrder})
      EXPECT_LT(tiles, LaidOut(curve, {1000, distinct}, 100).ScanShare());
  }
}

TEST(Tiles, MakeEvenFilesEvenOfEqualKeys) {
  for (const uint64_t distinct : {1U, 3U, 1000U}) {
    EXPECT_THAT(LaidOut(LayoutKind::kTiles, {distinct, 2}, 40).FileRows(),
                Each(AllOf(Ge(800), Le(1200))));
  }
}

}  // namespace
}  // namespace laketile
