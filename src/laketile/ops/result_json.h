#pragma once

#include <string>

#include "laketile/ops/checkpoint.h"
#include "laketile/ops/cluster_by.h"
#include "laketile/ops/describe.h"
#include "laketile/ops/health.h"
#include "laketile/ops/maintain.h"
#include "laketile/ops/optimize.h"
#include "laketile/ops/quality.h"
#include "laketile/ops/vacuum.h"
#include "laketile/ops/vorder_file.h"
#include "laketile/ops/write.h"

namespace laketile {

/// One object, with the names of Fabric's OPTIMIZE metrics and a few of our own.
[[nodiscard]] std::string ToJson(const RewriteResult& result);

[[nodiscard]] std::string ToJson(const ClusterByResult& result);
[[nodiscard]] std::string ToJson(const VacuumResult& result);
[[nodiscard]] std::string ToJson(const CheckpointResult& result);
/// For one table, an object with Fabric's column names; for a folder of them, an array of such.
[[nodiscard]] std::string ToJson(const HealthResult& result);
/// An array, with a row for each column.
[[nodiscard]] std::string ToJson(const QualityResult& result);
[[nodiscard]] std::string ToJson(const MaintainResult& result);

[[nodiscard]] std::string ToJson(const WriteResult& result);
[[nodiscard]] std::string ToJson(const VOrderFileResult& result);

/// These two have the column names of Delta Spark's DESCRIBE.
[[nodiscard]] std::string ToJson(const DetailResult& result);
[[nodiscard]] std::string ToJson(const HistoryResult& result);

}  // namespace laketile
