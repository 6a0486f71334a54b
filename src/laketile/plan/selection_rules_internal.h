#pragma once

#include <optional>

#include "laketile/base/settings.h"
#include "laketile/plan/draft_internal.h"
#include "laketile/plan/recluster_internal.h"
#include "laketile/plan/sizing_internal.h"

namespace laketile {

/// The settings that say which files are worth a rewrite, and the tests of single files by them.
struct SelectionRules {
  SelectionRules(const Snapshot& snapshot, const OptimizeOptions& options,
                 const Settings& settings);

  [[nodiscard]] bool IsSmall(const FileFacts& facts) const {
    return facts.live_bytes < sizes.small_below_bytes;
  }
  /// Whether it is of a good size for the target that it was written for.
  [[nodiscard]] bool MeetsOwnTarget(const FileFacts& facts) const;
  [[nodiscard]] bool IsOversized(const FileFacts& facts) const;
  /// Why it must be rewritten, if only by itself.
  [[nodiscard]] std::optional<Reason> FaultOf(const FileFacts& facts) const;
  /// Whether fast optimize is on, and finds too little in the group.
  [[nodiscard]] bool IsTooSlight(const Group& group) const;

  FileSizes sizes;
  /// False if the next checkpoint would drop whatever statistics a rewrite made.
  bool keeps_stats;
  bool takes_all_not_vordered;
  double most_deleted_share;
  bool file_level_targets;
  bool fast;
  int64_t fast_least_files;
  double fast_coefficient;
  bool incremental;
  bool auto_recluster;
  ReclusterRules recluster;
};

/// Whether it is in a group that lays out or merges files only because it is small.
[[nodiscard]] inline bool IsTakenAsSmall(const Candidate& input) {
  return input.reason == Reason::kSmall || input.reason == Reason::kDeletedRows ||
         input.reason == Reason::kNotVOrdered;
}

/// The size from which the group's small files have no peers in it. A merge should make a row's
/// file several times as large, or tiny appends would rewrite one small file again and again.
[[nodiscard]] int64_t PeerSizeLimit(const Group& group, int64_t target_bytes);

/// Whether to merge the group's small files would spread them over so much key space between them
/// that queries lose more than they gain from fewer files.
[[nodiscard]] bool LieTooFarApart(const Group& group, const KeySpace& space, int64_t target_bytes);

}  // namespace laketile
