#include "laketile/ops/quality.h"

#include <algorithm>

#include "laketile/delta/clustering_internal.h"
#include "laketile/ops/operation_internal.h"
#include "laketile/plan/quality_internal.h"

namespace laketile {

QualityResult ClusteringQuality(Store& store, const QualityOptions& options,
                                const RunOptions& run) {
  QualityResult result;
  Execution execution(run);
  result.warnings = Operation::Read("measure", store, execution, [&](Operation& operation) {
    const Snapshot& snapshot = operation.snapshot();
    const std::vector<ColumnPath> paths =
        options.columns ? ParseColumnList(*options.columns) : ReadClustering(snapshot).keys;
    if (paths.empty()) {
      throw Error(ErrorCode::kInvalidOperation,
                  options.columns ? "no columns were given" : "it has no clustering keys",
                  "Name the columns to measure with --columns a,b.");
    }
    std::vector<ResolvedColumn> columns;
    for (const ColumnPath& path : paths) {
      std::ranges::move(ColumnsWithin(snapshot.schema, ResolveColumn(snapshot.schema, path).path),
                        std::back_inserter(columns));
    }
    result.columns = MeasureQuality(snapshot, columns, operation.execution());
  });
  return result;
}

}  // namespace laketile
