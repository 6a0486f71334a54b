#pragma once

#include <functional>
#include <span>

#include "laketile/input/batch_source_internal.h"
#include "laketile/input/row_rules_internal.h"

namespace laketile {

/// Reads the source to its end on this thread, applies the rules on all threads, and hands the
/// rows to `take` in their order, a few batches at a time. Returns how many there were.
int64_t ForEachCheckedBatch(BatchSource& source, const RowRules& rules, Execution& execution,
                            const std::function<void(std::span<const BatchPtr>)>& take);

}  // namespace laketile
