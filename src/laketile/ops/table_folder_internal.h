#pragma once

#include <set>
#include <string>
#include <vector>

#include "laketile/base/execution_internal.h"
#include "laketile/delta/snapshot.h"
#include "laketile/storage/store.h"

namespace laketile {

/// What a vacuum may consider in a table's folder: nothing hidden, no link, and nothing of a table
/// within it. Each name is a path from the table's root.
struct TableFolder {
  /// Their sizes and times are known only after DescribeFiles.
  std::vector<FileInfo> files;
  /// Each comes before those within it.
  std::vector<FileInfo> directories;
  std::vector<std::string> nested_tables;
  /// The names that links lead to.
  std::vector<std::string> link_targets;
};

[[nodiscard]] TableFolder ListTableFolder(Store& store, const Snapshot& snapshot,
                                          Execution& execution);

/// The same among these paths, with no listing. It gives no directories.
[[nodiscard]] TableFolder LookUpInTableFolder(Store& store, const Snapshot& snapshot,
                                              const std::set<std::string>& paths);

/// Looks up the sizes and times that they lack, and drops those that are no plain files.
void DescribeFiles(Store& store, std::vector<FileInfo>& files, Execution& execution);

}  // namespace laketile
