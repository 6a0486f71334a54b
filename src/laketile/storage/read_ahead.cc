#include <algorithm>
#include <ranges>

#include "laketile/base/buffer_internal.h"
#include "laketile/storage/read_ahead_internal.h"
#include "laketile/storage/spill_file_internal.h"

namespace laketile {

// It leaves half of the staging budget to the rows.
FetchedSpace::FetchedSpace(Execution& execution)
    : execution_(&execution), memory_(execution.thread_bytes() * execution.threads() / 2) {}

bool FetchedSpace::TryHold(int64_t bytes) {
  if (!memory_.TryReserve(bytes)) return false;
  if (execution_->staging_budget().TryReserve(bytes)) return true;
  memory_.Release(bytes);
  return false;
}

void FetchedSpace::Release(int64_t bytes) {
  memory_.Release(bytes);
  execution_->staging_budget().Release(bytes);
}

int64_t FetchedSpace::Spill(std::span<const char> block) {
  try {
    std::unique_lock lock(mutex_);
    if (!file_) file_ = NewSpillFile(SpillDirectory(execution_->settings()));
    if (free_places_.empty())
      free_places_.push_back(std::exchange(file_end_, file_end_ + kBlockBytes));
    const int64_t place = free_places_.back();
    free_places_.pop_back();
    lock.unlock();
    file_->WriteAt(place, {block.data(), block.size()});
    return place;
  } catch (const Error&) {
    RethrowOfSpill();
  }
}

void FetchedSpace::Free(int64_t place) {
  const std::scoped_lock lock(mutex_);
  free_places_.push_back(place);
}

// Whoever first takes its mutex fetches it, so a reader never waits behind the queue.
struct ReadAhead::Block {
  explicit Block(ByteRange of) : range(of) {}

  ByteRange range;
  std::mutex mutex;
  /// Fetched, failed or no longer wanted.
  bool is_settled = false;
  std::exception_ptr failure;
  Buffer<char> held;
  std::optional<int64_t> place;
};

ReadAhead::~ReadAhead() {
  // Backward, against the queue, so that no more are begun while this waits for one.
  for (const auto& each : blocks_ | std::views::values | std::views::reverse) {
    Block& block = *each;
    const std::scoped_lock lock(block.mutex);
    block.is_settled = true;
    space_->Release(std::ssize(std::exchange(block.held, {})));
    if (const std::optional<int64_t> place = block.place) space_->Free(*place);
  }
}

// Returns the file's size. A block that it does not reach the end of stays empty.
int64_t ReadAhead::Fetch(Block& block) const {
  block.is_settled = true;
  Buffer<char> bytes(block.range.end - block.range.begin);
  const int64_t size = store_->ReadSome(path_, block.range.begin, bytes);
  if (size < block.range.end) return size;
  if (space_->TryHold(std::ssize(bytes))) {
    block.held = std::move(bytes);
  } else {
    block.place = space_->Spill(bytes);
  }
  return size;
}

int64_t ReadAhead::FetchEnd(int64_t size, int64_t bytes) {
  if (size <= 0) return store_->Size(path_);
  const ByteRange end{size - std::min({size, bytes, FetchedSpace::kBlockBytes}), size};
  return Fetch(*(blocks_[size] = std::make_shared<Block>(end)));
}

void ReadAhead::Start(std::vector<ByteRange> ranges) {
  // Fetching so many takes about as long as another request does.
  constexpr int64_t kLongestGap = 256 * kKiB;
  std::ranges::sort(ranges, {}, &ByteRange::begin);
  for (size_t i = 0; i < ranges.size();) {
    ByteRange joined = ranges[i];
    for (++i; i < ranges.size() && ranges[i].begin <= joined.end + kLongestGap; ++i)
      joined.end = std::max(joined.end, ranges[i].end);
    Queue(joined);
  }
}

void ReadAhead::Queue(ByteRange range) {
  while (range.begin < range.end) {
    const auto next = blocks_.upper_bound(range.begin);
    const int64_t free_end = next == blocks_.end() ? range.end : next->second->range.begin;
    if (free_end <= range.begin) {
      range.begin = next->first;
      continue;
    }
    const int64_t end = std::min({range.end, free_end, range.begin + FetchedSpace::kBlockBytes});
    const auto block = std::make_shared<Block>(ByteRange{std::exchange(range.begin, end), end});
    blocks_[end] = block;
    space_->execution().StartWaiting([this, block] {
      const std::scoped_lock lock(block->mutex);
      try {
        if (!block->is_settled) Fetch(*block);
      } catch (const std::exception&) {
        block->failure = std::current_exception();
      }
    });
  }
}

void ReadAhead::Read(int64_t offset, std::span<char> out) {
  while (!out.empty()) {
    const auto next = blocks_.upper_bound(offset);
    if (next == blocks_.end()) return store_->Read(path_, offset, out);
    Block& block = *next->second;
    const bool is_within = block.range.begin <= offset;
    const std::span<char> part = out.first(
        std::min(std::ssize(out), (is_within ? block.range.end : block.range.begin) - offset));
    if (is_within) {
      const std::scoped_lock lock(block.mutex);
      if (!block.is_settled) Fetch(block);
      if (block.failure) std::rethrow_exception(block.failure);
    }
    if (is_within && !block.held.empty()) {
      std::copy_n(&block.held[offset - block.range.begin], part.size(), part.data());
    } else if (const std::optional<int64_t> place = is_within ? block.place : std::nullopt) {
      space_->file().ReadAt(*place + offset - block.range.begin, part);
    } else {
      store_->Read(path_, offset, part);
    }
    offset += std::ssize(part);
    out = out.subspan(part.size());
  }
}

}  // namespace laketile
