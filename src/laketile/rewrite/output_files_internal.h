#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "laketile/base/execution_internal.h"
#include "laketile/delta/actions.h"
#include "laketile/storage/store.h"

namespace laketile {

/// The data files that an operation has made. They are removed with it unless it commits them.
class OutputFiles {
 public:
  explicit OutputFiles(Store& store) : store_(&store) {}
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  [[nodiscard]] std::unique_ptr<FileSink> Create(const std::string& uri);
  void Remove(const std::string& uri);
  /// Leaves it to the caller.
  void Keep(const std::string& uri);

  /// Has a file that will not be committed after all removed with the rest.
  void Abandon(const std::string& uri);

  /// Makes `files` durable and calls `commit`, which commits those that it does not abandon. They
  /// stay unless it is certain that it did not.
  void CommitWith(std::span<const DataFile> files, Execution& execution,
                  const std::function<void()>& commit);

 private:
  Store* store_;
  std::mutex mutex_;
  std::set<std::string> paths_;
};

}  // namespace laketile
