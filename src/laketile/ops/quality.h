#pragma once

#include <optional>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"
#include "laketile/plan/column_quality.h"
#include "laketile/storage/store.h"

namespace laketile {

struct QualityOptions {
  /// Such as "a, s.b". Default: the clustering keys.
  std::optional<std::string> columns;
};

struct QualityResult {
  /// A struct has one for each of its fields.
  std::vector<ColumnQuality> columns;
  std::vector<std::string> warnings;
};

/// Fabric's clusteringQuality(), from the log alone. Throws Error.
[[nodiscard]] QualityResult ClusteringQuality(Store& store, const QualityOptions& options = {},
                                              const RunOptions& run = {});

}  // namespace laketile
