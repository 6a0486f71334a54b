#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"
#include "laketile/storage/store.h"

namespace laketile {

struct PropertiesOptions {
  /// A new constraint is checked against the table's rows.
  std::map<std::string, std::string> set;
  /// One that the table lacks is no error.
  std::vector<std::string> unset;
};

struct PropertiesResult {
  /// False if the table already was as asked.
  bool changes_table = false;
  /// Empty if nothing was committed, and for a Parquet table.
  std::optional<int64_t> version;
  std::vector<std::string> warnings;
};

/// Changes a table's properties, and raises its protocol as far as they need. Throws Error.
PropertiesResult SetProperties(Store& store, const PropertiesOptions& options,
                               const RunOptions& run = {});

}  // namespace laketile
