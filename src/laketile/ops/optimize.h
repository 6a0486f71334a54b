#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"
#include "laketile/plan/rewrite_plan.h"
#include "laketile/storage/store.h"

namespace laketile {

struct RemovedFile {
  DataFile file;
  Reason reason = Reason::kSmall;
};

struct RewriteResult {
  std::string path;
  /// The first one. Other writers, and what it leaves to do, can lead to more.
  RewritePlan plan;
  std::vector<RemovedFile> removed;
  std::vector<DataFile> added;
  int64_t tasks_run = 0;
  /// One for each step. Empty after a dry run, or if the table needed nothing.
  std::vector<int64_t> versions;
  bool dry_run = false;
  /// Of a checkpoint that was overdue and is written or, in a dry run, would be.
  std::optional<int64_t> checkpoint_version;
  /// The input of all tasks, some of which may take the files of earlier ones.
  int64_t rewritten_bytes = 0;
  /// What a budget had no room for in the end.
  int64_t deferred_bytes = 0;
  TableSummary before;
  /// In a dry run, as expected.
  TableSummary after;
  int64_t start_millis = 0;
  int64_t end_millis = 0;
  int threads = 0;
  int64_t columns = 0;
  int64_t columns_with_stats = 0;
  std::vector<std::string> warnings;
};

/// Clusters the table if it has keys, and otherwise compacts or Z-orders it, in commits that change
/// no rows. Throws Error; the steps that were committed then stay, and no other file of ours is
/// left, except after Error(kCommitUnknown).
RewriteResult Optimize(Store& store, const OptimizeOptions& options = {},
                       const RunOptions& run = {});

struct PurgeOptions {
  /// Takes only the files that may hold rows that match.
  std::optional<std::string> where;
};

/// Rewrites every file that still holds deleted rows or dropped columns, so that a later vacuum
/// takes those off the disk. It commits and fails as Optimize does.
RewriteResult Purge(Store& store, const PurgeOptions& options = {}, const RunOptions& run = {});

}  // namespace laketile
