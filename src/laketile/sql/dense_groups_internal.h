#pragma once

#include <arrow/compute/api_aggregate.h>
#include <span>

#include "laketile/base/compute_internal.h"

namespace laketile::sql {

/// What Acero's aggregation gives, in far less time, for a key that is a string, or a whole number
/// or a date of a narrow range. Null for other keys, and if any is null.
[[nodiscard]] BatchPtr FoldByDenseKey(const arrow::RecordBatch& batch, const arrow::FieldRef& key,
                                      std::span<const arrow::compute::Aggregate> aggregates);

}  // namespace laketile::sql
