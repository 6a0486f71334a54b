#pragma once

#include <vector>

#include "laketile/layout/outline_internal.h"
#include "laketile/rewrite/emit_internal.h"
#include "laketile/rewrite/job_internal.h"

namespace laketile {

// The first of two passes over a group that is too large for one: each batch of its files is
// sorted into the same coarse cells, and the second pass lays out one cell at a time.

/// The job's rows, in files that each hold rows of one cell. Fills in the cell of each file.
[[nodiscard]] PendingFiles RouteToCells(const Job& job, const Outline& outline,
                                        std::vector<uint32_t>& file_cells);

}  // namespace laketile
