#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "laketile/delta/snapshot.h"
#include "laketile/delta/value_internal.h"

namespace laketile {

/// Whatever is empty is unknown.
struct ColumnStats {
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<int64_t> null_count;

  [[nodiscard]] bool IsBounded() const { return min && max && *min <= *max; }
};

struct FileStats {
  /// Deleted rows count too.
  std::optional<int64_t> rows;
  /// False once rows that the bounds may rest on have been deleted.
  std::optional<bool> tight_bounds;
  /// One for each column that was asked for.
  std::vector<ColumnStats> columns;

  [[nodiscard]] bool IsAllNull(size_t column) const {
    return rows == 0 || (rows && columns[column].null_count == rows);
  }
};

/// What the table's properties ask a writer to collect.
struct StatsPolicy {
  /// In the order of the schema.
  std::vector<ResolvedColumn> columns;
  size_t string_prefix_length = 32;
  /// Tables that may get deletion vectors mark exact bounds as such.
  bool mark_tight_bounds = false;
};

[[nodiscard]] size_t StringPrefixLength(const Snapshot& snapshot);
[[nodiscard]] StatsPolicy ReadStatsPolicy(const Snapshot& snapshot);

/// Statistics are a hint, so what cannot be read is unknown and never an error. A timestamp's
/// maximum is raised to the end of its millisecond, since writers cut it there.
[[nodiscard]] FileStats ParseStats(std::string_view json, std::span<const ResolvedColumn> columns);

[[nodiscard]] std::optional<int64_t> LoggedRows(const DataFile& file);

/// A partition's value as the bounds of a column of that many rows; none if it cannot be read.
[[nodiscard]] ColumnStats PartitionStats(const DataFile& file, const ResolvedColumn& column,
                                         int64_t rows, const std::string& zone = "UTC");

/// Empty for null. Older writers leave the zone out of a timestamp, which is then in `zone`. Throws
/// Error(kCorruptLog) if the text is no value of the column's type.
[[nodiscard]] std::optional<Value> ParsePartitionValue(const DataFile& file,
                                                       const ResolvedColumn& column,
                                                       const std::string& zone = "UTC");

/// `columns` are exact, one for each of the policy's. Bounds are widened where the log cannot
/// spell them, and both are left out where either would be NaN, infinite or invalid text.
[[nodiscard]] std::string FormatStats(const StatsPolicy& policy, int64_t rows,
                                      std::span<const ColumnStats> columns);

/// The statistics of a file of `rows` rows that gets a deletion vector: with that count, which
/// readers then need, and with the same bounds, which are no longer tight.
[[nodiscard]] std::string WithWideBounds(std::string_view json, int64_t rows);

}  // namespace laketile
