#pragma once

#include "laketile/delta/actions.h"
#include "laketile/ops/change.h"

namespace laketile {

enum class ChangeKind : uint8_t { kDelete, kUpdate, kMerge };

/// With Delta Spark's parameters and metrics. Of the adds, `actions` has only the marked files.
[[nodiscard]] CommitInfo DescribeChange(ChangeKind kind, const MergeOptions& options,
                                        const ChangeResult& result, int64_t source_rows,
                                        const Actions& actions);

}  // namespace laketile
