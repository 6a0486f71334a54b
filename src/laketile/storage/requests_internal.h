#pragma once

#include "laketile/base/execution_internal.h"
#include "laketile/storage/store.h"

namespace laketile {

/// For items that mostly wait for the store, and hold little memory.
inline void ForEachRequest(const Store& store, Execution& execution, size_t count,
                           const std::function<void(size_t)>& body) {
  store.is_remote() ? execution.ForEachWaiting(count, body) : execution.ForEach(count, body);
}

/// A file in a store of its own folder.
struct FileInFolder {
  FileInFolder(const std::string& location, const RunOptions& run);

  std::shared_ptr<Store> folder;
  std::string name;
};

}  // namespace laketile
