#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "laketile/base/settings.h"
#include "laketile/delta/snapshot.h"

namespace laketile {

struct OptimizeOptions {
  /// Also reclusters files that are already clustered, by these keys or by former ones.
  bool full = false;
  /// Columns to Z-order by, such as "a, s.b", on a table that has no clustering keys.
  std::optional<std::string> zorder_by;
  /// Takes only the files that may hold rows that match, such as "day >= '2026-01-01'".
  std::optional<std::string> where;
  /// Default: the table's delta.targetFileSize, the maxFileSize setting, or by the table's size.
  std::optional<int64_t> target_file_bytes;
  /// V-Orders the new files, and also takes each file that is not V-Ordered yet.
  bool vorder = false;
};

enum class RewriteKind : uint8_t { kCompaction, kClustering, kZOrder, kPurge };

/// Why a file is rewritten.
enum class Reason : uint8_t {
  kSmall,
  kUnclustered,
  kFull,
  kDeletedRows,
  kDroppedColumns,
  kOverlapping,
  kOversized,
  kNoKeyStatistics,
  kInvalidStatistics,
  /// Incremental clustering is off.
  kPartialCube,
  kNotVOrdered,
};

[[nodiscard]] std::string_view RewriteKindName(RewriteKind kind);
[[nodiscard]] std::string_view ReasonName(Reason reason);

/// What a task does with its rows.
enum class Method : uint8_t {
  kKeepOrder,
  kLayOut,
  /// Sorts them into coarse cells, each of which a later plan lays out.
  kRoute,
};

/// Files of one partition, oldest first, that are rewritten and committed together.
struct RewriteTask {
  std::vector<DataFile> inputs;
  /// One for each input.
  std::vector<Reason> reasons;
  Method method = Method::kKeepOrder;
  /// For kRoute, an index of the plan's `routings`.
  size_t routing = 0;
  /// For kLayOut, the share of the partition's rows that lie within the inputs' bounds on each of
  /// the plan's scored columns. New files are cut to be equally narrow by that measure.
  std::vector<double> widths;
  /// For each new file.
  StringMap tags;
  std::optional<std::string> clustering_provider;
};

/// The coarse cells that the tasks of one oversized group share.
struct Routing {
  /// The start of the cell tag of each routed file.
  std::string name;
  int64_t cells = 0;
  /// Where the cells part, if an earlier run has settled that.
  std::string outline;
};

struct FileTotal {
  int64_t files = 0;
  int64_t bytes = 0;

  void Add(const DataFile& file) {
    ++files;
    bytes += file.size;
  }
};

/// For example "2 files (1.0 MiB)".
[[nodiscard]] std::string FormatTotal(const FileTotal& total);

/// What incremental clustering had before it.
struct IncrementalStats {
  bool auto_recluster = false;
  double least_overlap = 0;
  int64_t open_cubes = 0;
  FileTotal in_open_cubes;
  /// Clustered files that could not be judged.
  int64_t files_without_bounds = 0;
};

struct TableSummary {
  int64_t files = 0;
  int64_t bytes = 0;
  /// Rows that deletion vectors hide.
  int64_t deleted_rows = 0;
  /// For each of a plan's scored columns, the share of rows in the files that an equality
  /// filter on it cannot skip, as estimated from their statistics. Empty where those do not tell.
  std::vector<std::optional<double>> scan_shares;
};

struct RewritePlan {
  RewriteKind kind = RewriteKind::kCompaction;
  /// Empty for a compaction or a purge.
  std::vector<ResolvedColumn> keys;
  /// The keys that have bounds, and in place of a struct its fields.
  std::vector<ResolvedColumn> scored_columns;
  LayoutKind layout = LayoutKind::kTiles;
  int64_t target_file_bytes = 0;
  /// Whether new files are V-Ordered. If empty, they are where most of their input is.
  std::optional<bool> vorder;
  /// Tasks are committed together while their inputs come to no more than this.
  int64_t step_bytes = 0;
  /// Empty if the table needs nothing.
  std::vector<RewriteTask> tasks;
  /// If there are any, the table needs a second plan after this one.
  std::vector<Routing> routings;
  /// Files that `where` let through.
  int64_t considered_files = 0;
  /// Files left alone: because other keys or another provider clustered them, because they meet the
  /// smaller target that they were written for, and because too little would be gained.
  FileTotal foreign;
  FileTotal at_own_target;
  FileTotal not_worth_it;
  /// The input that a budget had no room for.
  int64_t deferred_bytes = 0;
  std::optional<IncrementalStats> incremental;
};

}  // namespace laketile
