#pragma once

#include <vector>

#include "laketile/base/buffer_internal.h"

namespace laketile {

// V-Order sorts the rows of a row group by a key of its own columns. Each column of the key splits
// the rows into smaller groups, and turns into runs whatever is constant within those. The search
// looks for the key whose runs save the most.

/// Rows drawn at random from a row group, as the ranks of their values.
struct RowSample {
  /// Of the whole row group.
  size_t rows = 0;
  /// For each column, what a row of it takes while it has no runs.
  std::vector<double> bits;
  /// For each column, a rank for each drawn row.
  std::vector<Buffer<uint32_t>> ranks;
};

/// The rows to draw, ascending. The same count always gives the same rows.
[[nodiscard]] std::vector<size_t> DrawRows(size_t rows);

struct SortKey {
  /// Indices of the sample's columns, the most significant first.
  std::vector<size_t> columns;
  /// About how many rows agree on all of them.
  double group_rows = 0;
};

[[nodiscard]] SortKey SearchSortKey(const RowSample& sample);

}  // namespace laketile
