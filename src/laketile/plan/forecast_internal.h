#pragma once

#include "laketile/plan/draft_internal.h"
#include "laketile/plan/key_space_internal.h"

namespace laketile {

/// Sets what a query reads of the group, and the widths of its task.
void Appraise(Group& group, const KeySpace& space, int64_t target_bytes);

/// `files` as the plan's tasks are expected to leave them. With no tasks, they need not point to
/// their snapshot any more.
[[nodiscard]] TableSummary Summarize(const KeySpace& space, FactsList files,
                                     const RewritePlan& plan = {});

}  // namespace laketile
