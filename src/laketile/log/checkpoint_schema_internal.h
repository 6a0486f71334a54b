#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "laketile/delta/checkpoint_policy_internal.h"
#include "laketile/delta/snapshot.h"

namespace laketile {

/// The columns of a table's Parquet checkpoints and sidecars, as its properties ask for them.
struct CheckpointSchema {
  explicit CheckpointSchema(const Snapshot& snapshot);

  CheckpointStats stats;
  /// Of `stats_parsed` and `partitionValues_parsed`; empty unless `stats.as_struct`.
  std::vector<ResolvedColumn> stats_columns;
  std::vector<ResolvedColumn> partition_columns;
  /// Structs with one field for each kind of action; in a sidecar, only for adds and removes.
  std::shared_ptr<arrow::DataType> row_type;
  std::shared_ptr<arrow::DataType> sidecar_row_type;
};

}  // namespace laketile
