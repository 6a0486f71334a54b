#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace laketile {

/// Throws the Error for `errno`, as in "cannot write /t/x: No space left on device".
[[noreturn]] void ThrowSystemError(std::string_view verb, std::string_view path);

/// An open file descriptor. Every failure is an Error that names the file.
class PosixFile {
 public:
  /// `flags` and `mode` are those of open(2).
  PosixFile(std::string path, int flags, unsigned mode = 0666);
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile();

  [[nodiscard]] const std::string& path() const { return path_; }

  /// One by which this process can open it again, even if it has no name.
  [[nodiscard]] std::string OpenPath() const {
    return "/proc/self/fd/" + std::to_string(descriptor_);
  }

  void ReadAt(int64_t offset, std::span<char> out) const;
  void WriteAt(int64_t offset, std::string_view bytes) const;
  /// Starts writing what is cached to the disk, and does not wait.
  void StartSync() const;
  void Sync() const;
  /// Reports the failures that network file systems hold back until now.
  void Close();

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace laketile
