#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"
#include "laketile/delta/actions.h"
#include "laketile/plan/rewrite_plan.h"
#include "laketile/storage/store.h"

namespace laketile {

struct DetailOptions {};

struct DetailResult {
  /// False for a Parquet table, which has no versions.
  bool is_delta = true;
  std::string path;
  int64_t version = 0;
  int64_t modified_millis = 0;
  Protocol protocol;
  /// Those that the protocol lists or implies.
  std::vector<std::string> features;
  Metadata metadata;
  /// Each as its name and its type.
  std::vector<std::string> columns;
  std::vector<std::string> clustering_keys;
  FileTotal files;
  std::vector<std::string> warnings;
};

/// Delta's DESCRIBE DETAIL. Throws Error.
[[nodiscard]] DetailResult DescribeDetail(Store& store, const DetailOptions& options = {},
                                          const RunOptions& run = {});

struct HistoryOptions {
  /// Default: every commit that the log still has.
  std::optional<int64_t> limit;
};

struct HistoryEntry {
  int64_t version = 0;
  int64_t millis = 0;
  /// These are as its writer gave them, if it did. Values that are not strings are their JSON.
  StringMap facts;
  StringMap parameters;
  StringMap metrics;
};

struct HistoryResult {
  /// Newest first.
  std::vector<HistoryEntry> commits;
  std::vector<std::string> warnings;
};

/// Delta's DESCRIBE HISTORY. Throws Error.
[[nodiscard]] HistoryResult DescribeHistory(Store& store, const HistoryOptions& options = {},
                                            const RunOptions& run = {});

/// Milliseconds since 1970 as in "2026-01-31T12:00:00.000Z", within the years 1 to 9999.
[[nodiscard]] std::string FormatInstant(int64_t millis);

}  // namespace laketile
