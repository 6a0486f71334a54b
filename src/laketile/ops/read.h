#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "laketile/base/run_options.h"
#include "laketile/storage/store.h"

struct ArrowArrayStream;

namespace laketile {

struct ReadOptions {
  /// Top-level columns, such as "a, b". Default: all.
  std::optional<std::string> columns;
  /// Only the rows that match. Files and row groups that cannot have any are not read.
  std::optional<std::string> where;
  /// Default: the latest.
  std::optional<int64_t> version;
};

/// Fills `out` with a stream of the table's rows, by Arrow's C interface, and returns the version
/// that they are of. Throws Error; a file that cannot be read is an error of the stream.
int64_t Read(std::shared_ptr<Store> store, const ReadOptions& options, const RunOptions& run,
             ArrowArrayStream* out);

}  // namespace laketile
