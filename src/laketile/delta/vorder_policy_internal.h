#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "laketile/base/settings.h"
#include "laketile/delta/snapshot.h"

namespace laketile {

inline constexpr std::string_view kVOrderProperty = "delta.parquet.vorder.enabled";

/// Our own marks. Tools take Microsoft's as proof of its own V-Order, so we never write those.
inline constexpr std::string_view kVOrderTag = "LAKETILE_VORDER";
inline constexpr std::string_view kVOrderFooterKey = "laketile.vorder";

[[nodiscard]] inline bool IsVOrderedByFabric(const DataFile& file) {
  return Lookup(*file.tags, "VORDER") == "true";
}

[[nodiscard]] inline bool IsVOrdered(const DataFile& file) {
  return IsVOrderedByFabric(file) || Lookup(*file.tags, kVOrderTag) == "true";
}

/// By their bytes.
[[nodiscard]] bool AreMostlyVOrdered(std::span<const DataFile> files);

/// A write is V-Ordered if its option, the table's property or the session's setting is true.
[[nodiscard]] bool WritesVOrder(bool option, const Snapshot& snapshot, const Settings& settings);

/// A rewrite goes by the property, and else by the setting. Empty if neither says.
[[nodiscard]] std::optional<bool> RewritesVOrder(const Snapshot& snapshot,
                                                 const Settings& settings);

}  // namespace laketile
