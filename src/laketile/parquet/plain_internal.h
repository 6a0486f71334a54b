#pragma once

#include <parquet/statistics.h>

#include <bit>
#include <span>
#include <utility>

#include "laketile/parquet/column_internal.h"

namespace laketile {

/// Appends values in Parquet's PLAIN encoding for the leaf's physical type.
void AppendPlain(const Leaf& leaf, std::span<const Number> values, Buffer<char>& out);
void AppendPlain(const Leaf& leaf, std::span<const Text> values, Buffer<char>& out);

/// No less than what AppendPlain appends.
[[nodiscard]] size_t PlainBytes(std::span<const Number> values);
[[nodiscard]] size_t PlainBytes(std::span<const Text> values);

/// The first eight bytes as a number of the same order. Text lies in a Buffer, so all are readable.
[[nodiscard]] inline uint64_t Prefix(Text text) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, text.data(), sizeof(bytes));
  const uint64_t beyond = text.size() < sizeof(bytes) ? ~uint64_t{0} >> (8 * text.size()) : 0;
  return std::byteswap(bytes) & ~beyond;
}

/// The least and the greatest of values, of which there is at least one.
[[nodiscard]] std::pair<uint32_t, uint32_t> MinMax(std::span<const uint32_t> values);
[[nodiscard]] std::pair<Number, Number> MinMax(std::span<const Number> values);
[[nodiscard]] std::pair<Text, Text> MinMax(std::span<const Text> values);

/// Sets the bounds of a page or a chunk. Long text is shortened to bounds that enclose it, and
/// bounds that could mislead a reader, as with NaN, are left out.
void SetBounds(const Leaf& leaf, Number min, Number max, parquet::EncodedStatistics& statistics);
void SetBounds(const Leaf& leaf, Text min, Text max, parquet::EncodedStatistics& statistics);

}  // namespace laketile
