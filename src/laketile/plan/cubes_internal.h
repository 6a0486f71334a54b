#pragma once

#include <optional>
#include <span>
#include <vector>

#include "laketile/delta/clustering_internal.h"
#include "laketile/plan/file_facts_internal.h"
#include "laketile/plan/rewrite_plan.h"

namespace laketile {

/// The table's Z-Cubes, as they stand to the current keys.
class CubeIndex {
 public:
  enum class Standing : uint8_t { kUnclustered, kOpen, kClosed, kForeign };

  /// `files` are all of the table's, and must outlive it.
  CubeIndex(std::span<const FileFacts> files, std::span<const ResolvedColumn> keys, bool portable);

  /// These two take one of those files. Files of one cube have the same number.
  [[nodiscard]] size_t NumberOf(const FileFacts& file) const { return numbers_[&file - first_]; }
  [[nodiscard]] Standing StandingOf(const FileFacts& file) const {
    return cubes_[NumberOf(file)].standing;
  }
  [[nodiscard]] std::optional<ZCube> LargestOpenCube() const;
  [[nodiscard]] IncrementalStats CountOpenCubes() const;

 private:
  struct Entry {
    Standing standing = Standing::kUnclustered;
    ZCube cube;
    int64_t files = 0;
    int64_t bytes = 0;
  };

  const FileFacts* first_;
  std::vector<size_t> numbers_;
  /// The first two stand for no cube, and for another provider.
  std::vector<Entry> cubes_ = {{}, {.standing = Standing::kForeign}};
};

}  // namespace laketile
