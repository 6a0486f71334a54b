#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"
#include "laketile/storage/store.h"

namespace laketile {

struct ClusterByOptions {
  /// One to four columns, such as "day, s.id". Empty stops clustering the table.
  std::optional<std::string> keys;
  /// Keeps the keys in a table property and leaves the protocol alone, so that every writer can
  /// go on writing. A table that is already clustered in this way stays so without it.
  bool portable = false;
  /// Uses Delta's own clustering even though that locks out writers which lack the feature.
  bool upgrade_protocol = false;
};

struct ClusterByResult {
  std::vector<std::string> old_keys;
  std::vector<std::string> keys;
  bool portable = false;
  bool upgrades_protocol = false;
  /// False if the table already was as asked.
  bool changes_table = false;
  /// Empty if nothing was committed.
  std::optional<int64_t> version;
  std::vector<std::string> warnings;
};

/// Sets a table's clustering keys. It rewrites no data; Optimize does. Throws Error.
ClusterByResult ClusterBy(Store& store, const ClusterByOptions& given, const RunOptions& run = {});

}  // namespace laketile
