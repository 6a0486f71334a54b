#pragma once

#include "laketile/base/execution_internal.h"
#include "laketile/delta/snapshot.h"
#include "laketile/plan/planner_internal.h"
#include "laketile/plan/table_health.h"

namespace laketile {

/// Every finding rests on work that the planner would do, so each has a remedy.
/// `checkpoint_version` is -1 if there is no checkpoint.
[[nodiscard]] TableHealth Diagnose(const Snapshot& snapshot, int64_t checkpoint_version,
                                   Execution& execution);

/// The rewrites that the table's findings call for, as far as the budget reaches, and no others.
[[nodiscard]] RewritePlan PlanUpkeep(const Snapshot& snapshot, const Upkeep& upkeep,
                                     Execution& execution, const RunState& run = {});

}  // namespace laketile
