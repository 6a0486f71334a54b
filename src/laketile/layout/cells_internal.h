#pragma once

#include "laketile/layout/layout_internal.h"
#include "laketile/layout/outline_internal.h"

namespace laketile {

/// Coarse tiles, each of which is to be laid out by itself.
struct CoarseCells {
  Outline outline;
  struct Cell {
    int64_t tiles = 0;
    /// The Sample::weights that go on with the cuts as if there were no cells.
    std::vector<double> weights;
  };
  std::vector<Cell> cells;
};

/// The first cuts of that many tiles, down to cells of no more than `most_per_cell`.
[[nodiscard]] CoarseCells DrawCells(const Sample& sample, int64_t tiles, int64_t most_per_cell,
                                    Execution& execution);

}  // namespace laketile
