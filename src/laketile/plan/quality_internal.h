#pragma once

#include <span>
#include <vector>

#include "laketile/base/execution_internal.h"
#include "laketile/delta/snapshot.h"
#include "laketile/plan/column_quality.h"

namespace laketile {

/// From the files' statistics, or for a partition column from their values.
[[nodiscard]] std::vector<ColumnQuality> MeasureQuality(const Snapshot& snapshot,
                                                        std::span<const ResolvedColumn> columns,
                                                        Execution& execution);

}  // namespace laketile
