#pragma once

#include <filesystem>
#include <memory>

#include "laketile/base/error.h"
#include "laketile/base/settings.h"
#include "laketile/storage/posix_file_internal.h"

namespace laketile {

[[nodiscard]] std::string SpillDirectory(const Settings& settings);

/// It has no name, so that it is gone however the process ends.
[[nodiscard]] std::unique_ptr<PosixFile> NewSpillFile(const std::string& directory);

/// A new folder that only this user can read, and that goes with the object.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const std::filesystem::path& parent);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Throws the exception being handled as a failure to spill.
[[noreturn]] void RethrowOfSpill();

}  // namespace laketile
