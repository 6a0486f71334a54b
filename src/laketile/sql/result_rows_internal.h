#pragma once

#include "laketile/ops/health.h"
#include "laketile/ops/json_output_internal.h"
#include "laketile/sql/relation_internal.h"
#include "laketile/sql/session.h"

// What operations have found, with the columns that Delta Spark or Fabric gives it.
namespace laketile::sql {

/// `columns` is such as "key STRING, value STRING", and each of `rows` an object or an array.
[[nodiscard]] Relation RowsOf(std::string_view columns, const Json& rows);

[[nodiscard]] Relation RowsOf(const RewriteResult& result);
/// A dry run lists the files.
[[nodiscard]] Relation RowsOf(const VacuumResult& result, const std::string& location);
[[nodiscard]] Relation RowsOf(const DetailResult& result);
[[nodiscard]] Relation RowsOf(const HistoryResult& result);
[[nodiscard]] Relation RowsOf(const HealthResult& result);
[[nodiscard]] Relation RowsOf(const ChangeResult& result, bool is_merge);

}  // namespace laketile::sql
