#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "laketile/base/settings.h"
#include "laketile/delta/snapshot.h"
#include "laketile/plan/draft_internal.h"

namespace laketile {

/// On a Z-ordered file: how and by which run.
inline constexpr std::string_view kZOrderTag = "LAKETILE_ZORDER";

/// How `file` is rewritten alone and in its order; the task has no inputs yet. The rows stay within
/// their bounds, so it keeps the tags that tell the file's place in a layout.
[[nodiscard]] RewriteTask InPlaceOf(const DataFile& file);

/// The files that `where` lets through, less those that the run has written.
[[nodiscard]] std::vector<const DataFile*> PurgeCandidates(const Snapshot& snapshot,
                                                           const std::optional<std::string>& where,
                                                           const Settings& settings,
                                                           const RunState& run);

/// Rewrites each of `files` that has a deletion vector, or whose path is in `with_dropped_columns`.
[[nodiscard]] RewritePlan PlanPurge(const Snapshot& snapshot,
                                    std::span<const DataFile* const> files,
                                    const std::unordered_set<std::string>& with_dropped_columns,
                                    const Settings& settings);

}  // namespace laketile
