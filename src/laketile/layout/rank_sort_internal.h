#pragma once

#include <span>

#include "laketile/base/buffer_internal.h"
#include "laketile/base/execution_internal.h"

namespace laketile {

struct RankedRows {
  /// For each row, a number below `limit`.
  std::span<const uint32_t> ranks;
  uint32_t limit = 0;
};

/// The rows in the order of their ranks, the first column's before all. Rows that agree on every
/// column keep their order. There is at least one column.
[[nodiscard]] Buffer<uint32_t> OrderByRanks(std::span<const RankedRows> columns,
                                            Execution& execution);

}  // namespace laketile
