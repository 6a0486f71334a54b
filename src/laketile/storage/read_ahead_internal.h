#pragma once

#include <map>
#include <mutex>

#include "laketile/base/execution_internal.h"
#include "laketile/storage/posix_file_internal.h"
#include "laketile/storage/store.h"

namespace laketile {

struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
};

/// Where fetched bytes wait for their readers: in memory, and past its share on the local disk.
class FetchedSpace {
 public:
  /// The most that is asked for in one request.
  static constexpr int64_t kBlockBytes = 4 * kMiB;

  explicit FetchedSpace(Execution& execution);

  [[nodiscard]] Execution& execution() const { return *execution_; }

  [[nodiscard]] bool TryHold(int64_t bytes);
  void Release(int64_t bytes);

  /// Returns the block's place in `file`.
  [[nodiscard]] int64_t Spill(std::span<const char> block);
  void Free(int64_t place);
  [[nodiscard]] const PosixFile& file() const { return *file_; }

 private:
  Execution* execution_;
  MemoryBudget memory_;
  std::mutex mutex_;
  std::unique_ptr<PosixFile> file_;
  int64_t file_end_ = 0;
  std::vector<int64_t> free_places_;
};

/// Fetches parts of a remote file in the background, each once, however often they are read.
class ReadAhead {
 public:
  /// `store` and `space` must outlive it.
  ReadAhead(Store& store, std::string path, FetchedSpace& space)
      : store_(&store), path_(std::move(path)), space_(&space) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// Fetches the last `bytes` of a file that is said to have `size`, and returns its real size.
  /// This and Start come before any Read of another thread.
  [[nodiscard]] int64_t FetchEnd(int64_t size, int64_t bytes);

  /// Ranges that lie close together go in one request.
  void Start(std::vector<ByteRange> ranges);

  /// As Store::Read, which it calls for what was not asked for.
  void Read(int64_t offset, std::span<char> out);

 private:
  struct Block;

  void Queue(ByteRange range);
  int64_t Fetch(Block& block) const;

  Store* store_;
  std::string path_;
  FetchedSpace* space_;
  /// By their ends. They do not overlap.
  std::map<int64_t, std::shared_ptr<Block>> blocks_;
};

}  // namespace laketile
