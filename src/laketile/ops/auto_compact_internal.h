#pragma once

#include <optional>
#include <span>

#include "laketile/ops/operation_internal.h"
#include "laketile/plan/write_policy_internal.h"

namespace laketile {

/// After the operation has committed `added`. Empty if no compaction is to follow.
[[nodiscard]] std::optional<AutoCompaction> DueCompaction(Operation& operation, bool option,
                                                          std::span<const DataFile> added);

/// The write stands whatever becomes of this, so a failure is only one more warning. Returns
/// its commits.
[[nodiscard]] std::vector<int64_t> AutoCompact(Store& store, const AutoCompaction& compaction,
                                               RunOptions run, std::vector<std::string>& warnings);

}  // namespace laketile
