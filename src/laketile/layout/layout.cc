#include <algorithm>
#include <array>

#include "laketile/base/buffer_internal.h"
#include "laketile/layout/layout_internal.h"

namespace laketile {

void Sample::Append(Sample other) {
  keys.resize(std::max(keys.size(), other.keys.size()));
  for (size_t key = 0; key < other.keys.size(); ++key)
    std::ranges::move(other.keys[key], std::back_inserter(keys[key]));
  positions.append_range(other.positions);
}

std::vector<RankedSample> Sample::Ranked(Execution& execution) const {
  std::vector<RankedSample> ranked(keys.size());
  execution.ForEach(keys.size(), [&](size_t key) { ranked[key] = RankSample(keys[key]); });
  for (size_t key = 0; key < weights.size(); ++key) ranked[key].weight = weights[key];
  return ranked;
}

Layout::Layout(LayoutKind kind, const Sample& sample, const TileCounts& counts,
               Execution& execution)
    : kind_(kind), tiles_(RankTileKeys(sample, execution), sample.positions, counts, execution) {}

std::vector<RankedSample> Layout::RankTileKeys(const Sample& sample, Execution& execution) {
  std::vector<RankedSample> keys = sample.Ranked(execution);
  // Along one axis every curve is plain order.
  if (kind_ == LayoutKind::kTiles || keys.size() == 1) return keys;

  std::vector<std::span<const uint32_t>> bins;
  for (RankedSample& key : keys) {
    const Binner& binner = axes_.emplace_back(key).binner();
    for (Rank& rank : key.ranks) rank = binner.BinOfRank(rank);
    bins.emplace_back(key.ranks);
  }
  std::vector<Number> indices(sample.positions.size());
  IndicesOf(bins, indices);
  return {RankSample(KeySample(indices.begin(), indices.end()))};
}

void Layout::IndicesOf(std::span<const std::span<const uint32_t>> bins,
                       std::span<Number> indices) const {
  constexpr size_t kBlock = 1024;  // The curve makes many passes, which should stay in the cache.
  std::vector<std::vector<uint32_t>> coordinates(axes_.size());
  for (size_t begin = 0; begin < indices.size(); begin += kBlock) {
    const size_t count = std::min(kBlock, indices.size() - begin);
    for (size_t key = 0; key < axes_.size(); ++key) {
      coordinates[key].resize(count);
      std::ranges::transform(bins[key].subspan(begin, count), coordinates[key].begin(),
                             [&](uint32_t bin) { return axes_[key].CoordinateOf(bin); });
    }
    CurveIndices(kind_, coordinates, indices.subspan(begin, count));
  }
}

void Layout::Route(std::span<const std::span<const uint32_t>> bins,
                   std::span<const Position> positions, std::span<uint32_t> cells) const {
  if (axes_.empty()) {
    tiles_.Route(bins, positions, cells);
    return;
  }
  Buffer<Number> indices(cells.size());
  IndicesOf(bins, indices);
  Buffer<uint32_t> index_bins(cells.size());
  tiles_.binner(0).Assign(indices, index_bins.data());
  tiles_.Route(std::array{std::span<const uint32_t>(index_bins)}, positions, cells);
}

}  // namespace laketile
