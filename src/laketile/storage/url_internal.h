#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace laketile {

/// Empty for a path. The scheme alone is safe to show: the rest may hold credentials.
[[nodiscard]] std::optional<std::string_view> SchemeOf(std::string_view location);

/// Whether it is a URL, other than of a local file.
[[nodiscard]] bool IsRemote(std::string_view location);

struct ObjectUrl {
  /// Such as "s3://bucket" or "https://onelake.dfs.fabric.microsoft.com/workspace".
  std::string bucket;
  /// With no slash at either end.
  std::string key;

  /// Whether both are in one bucket, as s3://a and s3a://a are.
  [[nodiscard]] bool SharesBucket(const ObjectUrl& other) const;
  [[nodiscard]] std::string ToString() const;
};

/// Throws Error(kInvalidOption) for one with a password or a query.
[[nodiscard]] ObjectUrl ParseObjectUrl(std::string_view url);

}  // namespace laketile
