#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "laketile/base/error.h"
#include "laketile/base/execution_internal.h"
#include "laketile/delta/action_reader_internal.h"
#include "laketile/delta/snapshot.h"
#include "laketile/storage/store.h"

namespace laketile {

/// A snapshot, and what its log said beside it.
struct LoadedTable {
  Snapshot snapshot;
  /// The commit file of the snapshot's version, by which a replaced log is told from this one.
  std::optional<FileInfo> last_commit;
  /// The oldest version whose commit the log has.
  int64_t first_commit = 0;
  /// The checkpoint that it was read from, or -1.
  int64_t checkpoint_version = -1;
};

struct LoadOptions {
  /// Default: the latest.
  std::optional<int64_t> version;
  /// False leaves the snapshot without any, which takes far less time.
  bool files = true;
  bool tombstones = false;
  /// False leaves a checkpoint's files in its own order, which will do unless they are rewritten.
  bool oldest_first = true;
  /// With no table there, the snapshot is an empty one of the version -1.
  bool may_be_absent = false;
};

/// An unreadable checkpoint costs a warning if the log can do without it. Throws
/// Error(kTableNotFound), Error(kCorruptLog) or Error(kUnsupportedFeature).
[[nodiscard]] LoadedTable LoadTable(Store& store, Execution& execution,
                                    const LoadOptions& options = {});

[[noreturn]] void ThrowNoTable();

/// A commit, or another file of JSON actions.
[[nodiscard]] Actions ReadLogFile(Store& store, const std::string& path, WantedFiles wanted = {},
                                  Execution* execution = nullptr);

/// A part of a checkpoint or a sidecar, in either format.
[[nodiscard]] Actions ReadCheckpointFile(Store& store, const std::string& path, WantedFiles wanted,
                                         Execution& execution);

/// Whether reading a file failed because it is broken or gone, and not because the store did.
[[nodiscard]] inline bool IsDamage(const Error& error) {
  return error.code() == ErrorCode::kCorruptLog || error.code() == ErrorCode::kFileNotFound;
}

/// The number under `key` in a small JSON file beside the commits; -1 if either is absent or torn.
[[nodiscard]] int64_t ReadVersionNote(Store& store, const std::string& path,
                                      const std::string& key);

/// Reads the commits from `first` to `last` in parallel, and hands them to `visit` in order.
void ForEachCommit(Store& store, int64_t first, int64_t last, Execution& execution,
                   const std::function<void(int64_t, Actions)>& visit, WantedFiles wanted = {});

/// The engine that wrote each of the last commits that the log still has, newest first.
[[nodiscard]] std::vector<std::string> RecentEngines(Store& store, size_t commits,
                                                     Execution& execution);

}  // namespace laketile
