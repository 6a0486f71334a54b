#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/base/vectorize_internal.h"
#include "laketile/parquet/plain_internal.h"

namespace laketile {
namespace {

using Physical = parquet::Type;

template <class Stored, bool kFlip>
LAKETILE_VECTORIZED void StoreAs(std::span<const Number> values, char* out) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<Stored>(values[i]);
    const Stored stored = kFlip ? FlipFloat(value) : value;
    std::memcpy(out + (i * sizeof(Stored)), &stored, sizeof(Stored));
  }
}

template <class Stored, bool kFlip>
void AppendAs(std::span<const Number> values, Buffer<char>& out) {
  StoreAs<Stored, kFlip>(values, out.Extend(values.size() * sizeof(Stored)));
}

void AppendBits(std::span<const Number> values, Buffer<char>& out) {
  for (size_t begin = 0; begin < values.size(); begin += 8) {
    unsigned byte = 0;
    for (size_t i = 0; i < std::min<size_t>(8, values.size() - begin); ++i) {
      byte |= static_cast<unsigned>(values[begin + i]) << i;
    }
    *out.Extend(1) = static_cast<char>(byte);
  }
}

template <class T>
LAKETILE_VECTORIZED std::pair<T, T> IntegerMinMax(std::span<const T> values) {
  T min = values[0];
  T max = values[0];
  for (const T value : values) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
  return {min, max};
}

template <class T>
std::string Encoded(const Leaf& leaf, T value) {
  Buffer<char> bytes;
  AppendPlain(leaf, std::span<const T>(&value, 1), bytes);
  return {bytes.begin(), bytes.end()};
}

void Set(std::string min, std::string max, bool exact, parquet::EncodedStatistics& statistics) {
  statistics.set_min(std::move(min)).set_max(std::move(max));
  statistics.is_min_value_exact = statistics.is_max_value_exact = exact;
}

}  // namespace

void AppendPlain(const Leaf& leaf, std::span<const Number> values, Buffer<char>& out) {
  switch (leaf.physical) {
    case Physical::BOOLEAN: AppendBits(values, out); break;
    case Physical::INT32: AppendAs<int32_t, false>(values, out); break;
    case Physical::FLOAT: AppendAs<int32_t, true>(values, out); break;
    case Physical::DOUBLE: AppendAs<int64_t, true>(values, out); break;
    default: AppendAs<int64_t, false>(values, out);
  }
}

void AppendPlain(const Leaf& leaf, std::span<const Text> values, Buffer<char>& out) {
  if (leaf.fixed_bytes > 0) {
    const bool has_sign_flipped =
        leaf.type.kind == TypeKind::kDecimal && leaf.fixed_bytes == kWideDecimalBytes;
    for (const Text value : values) {
      char* stored = out.Extend(leaf.fixed_bytes);
      CopyPadded(value.substr(value.size() - leaf.fixed_bytes), stored);
      if (has_sign_flipped) stored[0] = static_cast<char>(stored[0] ^ 0x80);
    }
    return;
  }
  char* next = out.Extend(PlainBytes(values));
  for (size_t i = 0; i < values.size(); ++i) {
    // After a sort they lie all over.
    constexpr size_t kAhead = 16;
    __builtin_prefetch(values[std::min(i + kAhead, values.size() - 1)].data());
    const Text text = values[i];
    const auto length = static_cast<uint32_t>(text.size());
    std::memcpy(next, &length, sizeof(length));
    next = CopyPadded(text, next + sizeof(length));
  }
}

size_t PlainBytes(std::span<const Number> values) { return values.size_bytes(); }

size_t PlainBytes(std::span<const Text> values) {
  size_t bytes = values.size() * sizeof(uint32_t);
  for (const Text text : values) bytes += text.size();
  return bytes;
}

std::pair<uint32_t, uint32_t> MinMax(std::span<const uint32_t> values) {
  return IntegerMinMax(values);
}

std::pair<Number, Number> MinMax(std::span<const Number> values) { return IntegerMinMax(values); }

std::pair<Text, Text> MinMax(std::span<const Text> values) {
  std::pair<Text, Text> bounds = {values[0], values[0]};
  uint64_t low = Prefix(values[0]);
  uint64_t high = low;
  for (const Text text : values) {
    const uint64_t prefix = Prefix(text);
    if (prefix <= low && text < bounds.first) {
      bounds.first = text;
      low = prefix;
    }
    if (prefix >= high && text > bounds.second) {
      bounds.second = text;
      high = prefix;
    }
  }
  return bounds;
}

void SetBounds(const Leaf& leaf, Number min, Number max, parquet::EncodedStatistics& statistics) {
  const bool fits = min == static_cast<int32_t>(min) && max == static_cast<int32_t>(max);
  if (leaf.physical == Physical::INT32 && !fits) {
    throw Error(ErrorCode::kCorruptData,
                fmt::format("column {} holds a value that does not fit its type, {}",
                            FormatColumn(leaf.column), TypeName(leaf.type)),
                "Correct it with the engine that wrote it.");
  }
  if (leaf.order == parquet::SortOrder::UNKNOWN ||
      (leaf.order == parquet::SortOrder::UNSIGNED && min < 0))
    return;
  if (IsFloating(leaf.type)) {
    const double low = NumberToFloating(leaf.type, min);
    const double high = NumberToFloating(leaf.type, max);
    if (std::isnan(low) || std::isnan(high)) return;
    // The format asks for bounds that take in both zeros.
    if (low == 0) min = FloatingToNumber(leaf.type, -0.0);
    if (high == 0) max = FloatingToNumber(leaf.type, 0.0);
  }
  statistics.set_is_signed(leaf.order == parquet::SortOrder::SIGNED);
  Set(Encoded(leaf, min), Encoded(leaf, max), true, statistics);
}

void SetBounds(const Leaf& leaf, Text min, Text max, parquet::EncodedStatistics& statistics) {
  constexpr size_t kMostBytes = 64;
  if (leaf.order == parquet::SortOrder::UNKNOWN) return;
  if (leaf.fixed_bytes > 0) {
    Set(Encoded(leaf, min), Encoded(leaf, max), true, statistics);
    return;
  }
  size_t kept = std::min(min.size(), kMostBytes);
  while (kept > 0 && kept < min.size() && IsUtf8Continuation(min[kept])) --kept;
  const std::string low(min.substr(0, kept));
  std::string high(max.substr(0, kMostBytes));
  if (max.size() > kMostBytes) {
    // Raises the last byte that can be raised within its character: ASCII, or a continuation
    // that ends one.
    const auto can_raise = [&](size_t at) {
      const auto byte = static_cast<unsigned char>(max[at]);
      return (byte < 0x7F || (byte >= 0x80 && byte < 0xBF)) && !IsUtf8Continuation(max[at + 1]);
    };
    while (!high.empty() && !can_raise(high.size() - 1)) high.pop_back();
    if (high.empty()) return;
    ++high.back();
  }
  // Readers decode a string's bounds, and some fail on bytes that are not text.
  if (leaf.type.kind == TypeKind::kString && !(IsValidUtf8(low) && IsValidUtf8(high))) return;
  Set(low, high, low == min && high == max, statistics);
}

}  // namespace laketile
