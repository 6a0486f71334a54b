#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace laketile {

/// How well the files of a table part the values of a column. docs/clustering.md has the formulas.
struct Skipping {
  double coverage_percent = 0;
  double mean_depth = 0;
  int64_t max_depth = 0;
  double overlap_ratio = 0;
  double effectiveness = 0;
};

struct ColumnQuality {
  std::string column;
  int64_t files = 0;
  int64_t files_with_bounds = 0;
  /// Empty if no file has bounds.
  std::optional<Skipping> skipping;
};

}  // namespace laketile
