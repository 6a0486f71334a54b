#pragma once

#include <span>
#include <utility>
#include <vector>

#include "laketile/delta/actions.h"
#include "laketile/parquet/shred_internal.h"

namespace laketile {

/// Sorts a batch's rows by their partitions, within each of which they keep their order. Each run
/// comes with its partition's values as the log has them, and holds the columns of `kept`.
[[nodiscard]] std::vector<std::pair<StringMap, RowRun>> SplitByPartition(
    const BatchPtr& batch, std::span<const ResolvedColumn> partition_columns, const Field& kept);

}  // namespace laketile
