#pragma once

#include <string>

#include <span>
#include "laketile/base/execution_internal.h"
#include "laketile/delta/action_reader_internal.h"
#include "laketile/delta/actions.h"

namespace laketile {

/// The actions in a Parquet checkpoint, a part of one, or a sidecar.
[[nodiscard]] Actions ParseParquetActions(std::span<const char> file, WantedFiles wanted,
                                          Execution& execution);

/// What to reserve for a checkpoint's files, so that the commits after it need not move them all.
[[nodiscard]] constexpr size_t WithRoomForCommits(size_t files) { return files + (files / 4); }

}  // namespace laketile
