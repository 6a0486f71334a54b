#pragma once

#include <cstdint>

#include "laketile/rewrite/job_internal.h"

namespace laketile {

struct OutputShape {
  int64_t files = 1;
  /// The expected size of each.
  int64_t file_bytes = 0;
};

/// Decides how many files to make. Merged files are often far smaller than their inputs, so it
/// encodes a few rows to see, unless `input_is_ours` says that their size will stay as it is.
[[nodiscard]] OutputShape PredictShape(const Job& job, int64_t target_bytes, bool input_is_ours);

/// Output bytes for each of the job's `input_bytes`, by encoding a few of its rows.
[[nodiscard]] double MeasureRatio(const Job& job, double input_bytes, int64_t target_bytes);

}  // namespace laketile
