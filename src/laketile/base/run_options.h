#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "laketile/base/settings.h"

namespace laketile {

class Executors;
class ObjectClient;

using StorageOptions = std::map<std::string, std::string>;

/// What every operation takes.
struct RunOptions {
  Settings settings;
  /// Plans and reports, and changes nothing.
  bool dry_run = false;
  /// Default: every core that the process may use.
  std::optional<int> threads;
  /// Past this, rows spill to disk. Default: 40% of the machine's or the container's memory.
  std::optional<int64_t> memory_limit_bytes;
  /// Told the share of the work that is done, from any thread but by one at a time.
  std::function<void(double)> on_progress;
  /// Asked often, from any thread. True stops the operation with Error(kCancelled).
  std::function<bool()> should_cancel;
  /// Gives the client for a bucket such as "s3://name". Without it, URLs of object stores are
  /// refused.
  std::function<std::shared_ptr<ObjectClient>(const std::string& bucket, const StorageOptions&)>
      connect;
  /// Credentials and endpoints, for `connect`.
  StorageOptions storage_options;
  /// If set, they rewrite the files, and this process only plans and commits.
  std::shared_ptr<Executors> executors;
};

}  // namespace laketile
