#pragma once

#include "laketile/base/execution_internal.h"
#include "laketile/delta/snapshot.h"
#include "laketile/plan/key_map.h"

namespace laketile {

/// It has no axes if the table has no files, or no column with bounds.
[[nodiscard]] KeyMap MapKeys(const Snapshot& snapshot, Execution& execution);

}  // namespace laketile
