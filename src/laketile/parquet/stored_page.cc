#include <arrow/util/hashing.h>

#include <algorithm>

#include "laketile/base/units.h"
#include "laketile/parquet/rle_internal.h"
#include "laketile/parquet/stored_page_internal.h"

namespace laketile {
namespace {

uint64_t HashOf(const void* bytes, size_t size) {
  return arrow::internal::ComputeStringHash<0>(bytes, static_cast<int64_t>(size));
}

}  // namespace

bool StoredPage::IsWorthKeeping(size_t bytes) { return bytes >= 64 * kKiB && bytes <= 4 * kMiB; }

StoredPage::StoredPage(std::span<const uint8_t> snappy, std::span<const uint8_t> plain,
                       size_t first_value, size_t values)
    : plain_bytes_(plain.size()),
      plain_hash_(HashOf(plain.data(), plain.size())),
      first_value_(first_value),
      values_(values) {
  const auto length_end =
      std::ranges::find_if(snappy, [](uint8_t byte) { return byte < 0x80; }) + 1;
  std::copy(length_end, snappy.end(), elements_.Extend(snappy.end() - length_end));
}

std::optional<Buffer<char>> StoredPage::Compress(std::span<const char> page) const {
  constexpr size_t kLongestShortLiteral = 60;
  if (page.size() < plain_bytes_ || page.size() > plain_bytes_ + kLongestShortLiteral ||
      HashOf(page.last(plain_bytes_).data(), plain_bytes_) != plain_hash_)
    return std::nullopt;

  // A copy counts back from where it stands, so a literal before it does not move its source.
  const std::span<const char> levels = page.first(page.size() - plain_bytes_);
  Buffer<char> snappy;
  snappy.Reserve(elements_.size() + (2 * kLongestShortLiteral));
  AppendVarint(page.size(), snappy);
  if (!levels.empty()) *snappy.Extend(1) = static_cast<char>(4 * (levels.size() - 1));
  snappy.Append(levels);
  snappy.Append(elements_);
  return snappy;
}

}  // namespace laketile
