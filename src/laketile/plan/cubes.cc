#include <map>

#include "laketile/base/units.h"
#include "laketile/plan/cubes_internal.h"

namespace laketile {
namespace {

// Delta Spark never takes a cube of this size again.
constexpr int64_t kClosedCubeBytes = 100 * kGiB;

}  // namespace

CubeIndex::CubeIndex(std::span<const FileFacts> files, std::span<const ResolvedColumn> keys,
                     bool portable)
    : first_(files.data()) {
  std::map<ZCube::Name, size_t> known;
  const auto number_of = [&](const DataFile& file) -> size_t {
    if (file.clustering_provider && file.clustering_provider != kLiquidProvider) return 1;
    // Only a table with the clustering feature may name a provider, and there Spark demands one.
    const std::optional<ZCube::Name> name = ZCube::NameOf(file);
    if (!name || !(portable || file.clustering_provider)) return 0;
    const auto [entry, is_new] = known.try_emplace(*name, cubes_.size());
    if (is_new) {
      const ZCube cube = ZCube::Named(*name);
      cubes_.push_back(
          {.standing = cube.HasKeys(keys) ? Standing::kOpen : Standing::kForeign, .cube = cube});
    }
    return entry->second;
  };
  const DataFile* last = nullptr;
  for (const FileFacts& facts : files) {
    const DataFile& file = *facts.file;
    const bool is_like_last = last != nullptr && &*file.tags == &*last->tags &&
                              file.clustering_provider == last->clustering_provider;
    last = &file;
    const size_t number = is_like_last ? numbers_.back() : number_of(file);
    Entry& entry = cubes_[numbers_.emplace_back(number)];
    ++entry.files;
    entry.bytes += facts.live_bytes;
    if (entry.standing == Standing::kOpen && entry.bytes >= kClosedCubeBytes)
      entry.standing = Standing::kClosed;
  }
}

std::optional<ZCube> CubeIndex::LargestOpenCube() const {
  const Entry* largest = nullptr;
  for (const Entry& entry : cubes_) {
    if (entry.standing == Standing::kOpen && (largest == nullptr || entry.bytes > largest->bytes))
      largest = &entry;
  }
  return largest != nullptr ? std::optional(largest->cube) : std::nullopt;
}

IncrementalStats CubeIndex::CountOpenCubes() const {
  IncrementalStats stats;
  for (const Entry& entry : cubes_) {
    if (entry.standing != Standing::kOpen) continue;
    ++stats.open_cubes;
    stats.in_open_cubes.files += entry.files;
    stats.in_open_cubes.bytes += entry.bytes;
  }
  return stats;
}

}  // namespace laketile
