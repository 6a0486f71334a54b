#pragma once

#include <arrow/buffer.h>
#include <functional>

#include "laketile/base/execution_internal.h"
#include "laketile/delta/actions.h"
#include "laketile/log/checkpoint_schema_internal.h"

namespace laketile {

/// A Parquet checkpoint or sidecar with one row for each action, and one row group for each batch.
/// `take_batch` is called once for each, on any thread.
[[nodiscard]] std::shared_ptr<arrow::Buffer> EncodeParquetActions(
    size_t batches, const std::function<Actions(size_t)>& take_batch,
    const CheckpointSchema& schema, bool is_sidecar, Execution& execution);

}  // namespace laketile
