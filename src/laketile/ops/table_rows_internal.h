#pragma once

#include "laketile/base/batch_stream_internal.h"
#include "laketile/plan/file_filter_internal.h"
#include "laketile/storage/store.h"

namespace laketile {

/// One version of a table, which can be read any number of times.
struct TableRows {
  std::shared_ptr<Store> store;
  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<Execution> execution;
  /// As Scanner::TrustLog.
  bool trusts_log = false;

  /// The top-level columns of these names, in the rows that the filter matches.
  [[nodiscard]] BatchStream Open(const std::vector<std::string>& names, FileFilter filter) const;
};

}  // namespace laketile
