#pragma once

#include <array>
#include <span>

#include "laketile/delta/clustering_internal.h"
#include "laketile/layout/ranks_internal.h"
#include "laketile/plan/key_space_internal.h"

namespace laketile {

/// The bounds of some sampled rows. A width is the number of all sampled rows within the bounds
/// on one key, times that key's weight, and so is in proportion to the filters on that key that
/// reach the box.
struct Box {
  double points = 0;
  std::array<Rank, kMaxKeys> low{~0U, ~0U, ~0U, ~0U};
  std::array<Rank, kMaxKeys> high{};
  Widths width{};
  /// The mean width of a row's own value, below which no cut can narrow a tile.
  Widths grain{};
  /// The width of the commonest value.
  Widths coarsest{};

  void Add(std::span<const RankedSample> keys, const std::array<Rank, kMaxKeys>& ranks);
  /// Sets `width` and `grain`, after the last Add.
  void Finish(std::span<const RankedSample> keys);
};

}  // namespace laketile
