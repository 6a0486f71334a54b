#include <algorithm>
#include <numeric>

#include "laketile/layout/cells_internal.h"

namespace laketile {
namespace {

// Of the sampled rows, the share that lies within the bounds of these on the key.
double Width(const RankedSample& key, std::span<const uint32_t> rows) {
  if (rows.empty()) return 1;
  const auto [low, high] =
      std::ranges::minmax(rows, {}, [&](uint32_t row) { return key.ranks[row]; });
  return static_cast<double>(key.rows_below[key.ranks[high] + 1] - key.rows_below[key.ranks[low]]) /
         static_cast<double>(key.ranks.size());
}

int64_t CountTiles(const Outline& cut) {
  return cut.sides.empty() ? 1 : CountTiles(cut.sides[0]) + CountTiles(cut.sides[1]);
}

void Prune(Outline& cut, int64_t most_tiles, const Sample& sample,
           std::span<const RankedSample> keys, std::span<uint32_t> rows,
           std::vector<CoarseCells::Cell>& cells) {
  if (const int64_t tiles = CountTiles(cut); tiles <= most_tiles) {
    cut = {};
    cells.push_back({.tiles = tiles});
    for (const RankedSample& key : keys)
      cells.back().weights.push_back(key.weight * Width(key, rows));
    return;
  }
  const auto second = std::ranges::partition(rows, [&](uint32_t row) {
    const std::optional<Value>& value = sample.keys[cut.key][row];
    return value == cut.value ? cut.after || sample.positions[row] < cut.position
                              : value < cut.value;
  });
  Prune(cut.sides[0], most_tiles, sample, keys, {rows.begin(), second.begin()}, cells);
  Prune(cut.sides[1], most_tiles, sample, keys, second, cells);
}

}  // namespace

CoarseCells DrawCells(const Sample& sample, int64_t tiles, int64_t most_per_cell,
                      Execution& execution) {
  const std::vector<RankedSample> keys = sample.Ranked(execution);
  CoarseCells cells{.outline = Tiles::Draw(keys, sample.positions, tiles, execution)};
  std::vector<uint32_t> rows(sample.positions.size());
  std::ranges::iota(rows, 0);
  Prune(cells.outline, most_per_cell, sample, keys, rows, cells.cells);
  return cells;
}

}  // namespace laketile
