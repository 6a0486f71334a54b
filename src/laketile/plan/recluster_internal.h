#pragma once

#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "laketile/base/settings.h"
#include "laketile/plan/key_space_internal.h"

namespace laketile {

/// The same on all files that were laid out together.
inline constexpr std::string_view kBatchTag = "LAKETILE_BATCH";

struct ReclusterRules {
  int64_t least_offending_files = 0;
  double least_overlap = 0;
  int64_t target_bytes = 0;
  int64_t most_group_bytes = std::numeric_limits<int64_t>::max();
};

/// A clustered file that may be laid out again.
struct SettledFile {
  const FileFacts* facts = nullptr;
  /// It is rewritten in any case, so taking it costs nothing.
  bool is_due = false;
};

struct ReclusterGroup {
  /// Indices of the settled files, ascending.
  std::vector<size_t> files;
  /// The new files are laid out with these.
  bool takes_new_files = false;
};

/// Finds disjoint groups of one partition's files that overlap, and whose rewrite pays for itself
/// by making them much narrower. `new_files` are about to be laid out, with a group or alone.
/// docs/clustering.md gives the rule and its reasons.
[[nodiscard]] std::vector<ReclusterGroup> FindReclusterGroups(const KeySpace& space,
                                                              std::span<const SettledFile> settled,
                                                              FactsList new_files,
                                                              const ReclusterRules& rules,
                                                              Execution& execution);

}  // namespace laketile
