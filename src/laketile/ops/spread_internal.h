#pragma once

#include "laketile/ops/executors.h"
#include "laketile/ops/operation_internal.h"
#include "laketile/rewrite/rewriter_internal.h"

namespace laketile {

/// As Rewriter::RunEach, on executors. A task that lays out more than one executor's share is
/// spread over them: they sample its keys, sort its rows into cells, and each lays out some cells.
[[nodiscard]] std::vector<std::vector<DataFile>> RunOnExecutors(
    Executors& executors, Operation& operation, const Rewriter& rewriter,
    std::span<const RewriteTask* const> tasks, OutputFiles& outputs);

}  // namespace laketile
