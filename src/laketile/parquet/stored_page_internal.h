#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "laketile/base/buffer_internal.h"

namespace laketile {

/// Strings as an input page holds them in Snappy. A compaction mostly writes the same bytes again,
/// and to compress those would take more time than all else that it does.
class StoredPage {
 public:
  /// Whether a page of that many bytes, once decompressed, makes a good one in a new file.
  [[nodiscard]] static bool IsWorthKeeping(size_t bytes);

  /// `snappy` decompresses to `plain`, which ends in the column's `values` values from
  /// `first_value` on if they are stored in turn, each once.
  StoredPage(std::span<const uint8_t> snappy, std::span<const uint8_t> plain, size_t first_value,
             size_t values);

  [[nodiscard]] size_t first_value() const { return first_value_; }
  [[nodiscard]] size_t values() const { return values_; }

  /// `page` in Snappy, if it is this one with at most a few bytes before it.
  [[nodiscard]] std::optional<Buffer<char>> Compress(std::span<const char> page) const;

 private:
  /// Snappy's literals and copies, without the length that goes before them.
  Buffer<char> elements_;
  size_t plain_bytes_;
  uint64_t plain_hash_;
  size_t first_value_;
  size_t values_;
};

}  // namespace laketile
