#pragma once

#include <limits>
#include <optional>

#include "laketile/base/execution_internal.h"
#include "laketile/delta/snapshot.h"
#include "laketile/plan/draft_internal.h"

namespace laketile {

/// How a plan that nobody asked for by name differs from that of an OPTIMIZE. It reclusters
/// without new data, and on any table merges small files only with their peers in size.
struct Upkeep {
  /// Leaves alone the files that Fabric has V-Ordered.
  bool spares_vorder = false;
  /// No larger group is reclustered.
  int64_t budget_bytes = std::numeric_limits<int64_t>::max();
};

/// Does no I/O. Throws Error for options that do not fit the table.
[[nodiscard]] Draft DraftOptimize(const Snapshot& snapshot, const OptimizeOptions& options,
                                  const std::optional<Upkeep>& upkeep, Execution& execution,
                                  const RunState& run = {});

}  // namespace laketile
