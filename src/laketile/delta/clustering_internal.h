#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "laketile/delta/snapshot.h"

namespace laketile {

inline constexpr size_t kMaxKeys = 4;
inline constexpr std::string_view kClusteringDomain = "delta.clustering";
inline constexpr std::string_view kPortableKeysProperty = "laketile.clusterBy";
inline constexpr std::string_view kLiquidProvider = "liquid";

/// A table's clustering keys. There are none if it is not clustered.
struct Clustering {
  std::vector<ColumnPath> keys;
  /// The keys come from our own property, and not from Delta's domain.
  bool portable = false;
};

/// Delta's domain wins where both are set, since another engine may have set it later.
[[nodiscard]] Clustering ReadClustering(const Snapshot& snapshot);

/// The domain, as Delta Spark writes it.
[[nodiscard]] DomainMetadata ClusteringDomain(std::span<const ResolvedColumn> keys);

/// The value of the portable property. Like the domain it holds physical names, which outlast a
/// rename.
[[nodiscard]] std::string PortableKeys(std::span<const ResolvedColumn> keys);

/// ParseColumnList, but an empty list is an Error(kInvalidKeys).
[[nodiscard]] std::vector<ColumnPath> ParseKeyList(std::string_view text);

/// Delta Spark's rules for the keys of CLUSTER BY and ZORDER BY and, with `complex_types`, Fabric's
/// for structs, arrays and maps. Throws Error(kUnknownColumn) or Error(kInvalidKeys).
[[nodiscard]] std::vector<ResolvedColumn> ResolveKeys(const Snapshot& snapshot,
                                                      std::span<const ColumnPath> keys,
                                                      bool complex_types);

/// A struct, an array or a map counts with each of its leaves. The keys take turns to give theirs,
/// until a layout has as many as it can take.
template <class Leaf>
[[nodiscard]] std::vector<Leaf> TakeInTurns(const std::vector<std::vector<Leaf>>& leaves_by_key) {
  std::vector<Leaf> taken;
  for (size_t turn = 0; turn < kMaxKeys; ++turn) {
    for (const std::vector<Leaf>& leaves : leaves_by_key) {
      if (turn < leaves.size() && taken.size() < kMaxKeys) taken.push_back(leaves[turn]);
    }
  }
  return taken;
}

/// Whether the two name the same columns, in any order and case.
[[nodiscard]] bool SameKeys(std::span<const ColumnPath> paths,
                            std::span<const ResolvedColumn> keys);

/// Files that were clustered together, as their tags tell.
struct ZCube {
  std::string id;
  /// A JSON array of column names.
  std::string keys_json;

  /// The same two, where they lie in a file's tags.
  using Name = std::pair<std::string_view, std::string_view>;

  [[nodiscard]] static std::optional<Name> NameOf(const DataFile& file);
  [[nodiscard]] static ZCube Named(const Name& name);
  [[nodiscard]] static ZCube New(std::string id, std::span<const ResolvedColumn> keys);
  [[nodiscard]] static std::optional<ZCube> Of(const DataFile& file);
  [[nodiscard]] StringMap Tags() const;
  [[nodiscard]] bool HasKeys(std::span<const ResolvedColumn> keys) const;
};

}  // namespace laketile
