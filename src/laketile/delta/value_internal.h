#pragma once

// Every scalar is held in one of two forms whose natural order is the order of its type, so that
// sorting, hashing and statistics are written twice rather than once for each type:
//
//   Number   booleans, integers, dates (days), timestamps (microseconds), decimals of up to 18
//            digits (unscaled), and floats as FlipFloat() of their bits
//   Text     strings, binary, and wider decimals as 16 big-endian bytes with the sign bit flipped

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "laketile/delta/schema.h"

namespace laketile {

using Number = int64_t;
using Text = std::string_view;
using Value = std::variant<Number, std::string>;
__extension__ using Int128 = __int128;

inline constexpr int kMaxNumberDigits = 18;
inline constexpr size_t kWideDecimalBytes = 16;
inline constexpr int64_t kMicrosPerDay = 86'400'000'000;

[[nodiscard]] inline bool IsText(const Type& type) {
  return type.kind == TypeKind::kString || type.kind == TypeKind::kBinary ||
         (type.kind == TypeKind::kDecimal && type.precision > kMaxNumberDigits);
}

[[nodiscard]] inline bool IsFloating(const Type& type) {
  return type.kind == TypeKind::kFloat || type.kind == TypeKind::kDouble;
}

[[nodiscard]] inline bool IsInteger(const Type& type) {
  return type.kind >= TypeKind::kByte && type.kind <= TypeKind::kLong;
}

[[nodiscard]] inline bool IsNumeric(const Type& type) {
  return IsInteger(type) || IsFloating(type) || type.kind == TypeKind::kDecimal;
}

[[nodiscard]] inline bool IsTime(const Type& type) {
  return type.kind >= TypeKind::kDate && type.kind <= TypeKind::kTimestampNtz;
}

/// It has no children, and its values can be compared.
[[nodiscard]] inline bool IsPlain(const Type& type) {
  return type.kind <= TypeKind::kBinary || type.kind == TypeKind::kDecimal;
}

[[nodiscard]] inline bool HoldsBytes(const Type& type) {
  return type.kind == TypeKind::kString || type.kind == TypeKind::kBinary;
}

/// Calls `visit` with a Number or a Text, whichever holds `type`, to pick a template.
template <class Visitor>
decltype(auto) WithForm(const Type& type, Visitor visit) {
  if (IsText(type)) return visit(Text{});
  return visit(Number{});
}

/// `to` less `from`, which cannot overflow if `from` is the lesser.
[[nodiscard]] constexpr uint64_t Distance(Number from, Number to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

[[nodiscard]] inline Value ToValue(Number number) { return number; }
[[nodiscard]] inline Value ToValue(Text text) { return std::string(text); }

/// Maps a float's bits to an integer of the same order, and back. NaNs go to the two ends.
template <class Bits>
[[nodiscard]] constexpr Bits FlipFloat(Bits bits) {
  return bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits;
}

/// `type` is a float or a double.
[[nodiscard]] double NumberToFloating(const Type& type, Number number);
[[nodiscard]] Number FloatingToNumber(const Type& type, double floating);

[[nodiscard]] std::array<char, kWideDecimalBytes> PackWideDecimal(Int128 unscaled);
[[nodiscard]] Int128 UnpackWideDecimal(Text packed);

/// Reads a statistic, a partition value or a literal. Empty unless `type` holds it exactly, or
/// to the nearest float. A timestamp with no zone is taken as UTC.
[[nodiscard]] std::optional<Value> ParseValue(const Type& type, std::string_view text);

/// The value as the log spells it, unquoted. Empty for NaN, infinity and years outside 1 to 9999.
[[nodiscard]] std::optional<std::string> FormatValue(const Type& type, const Value& value);

/// As Java spells it, such as "1.5", "1.0E7" or "NaN".
[[nodiscard]] std::string FormatFloating(const Type& type, double floating);

[[nodiscard]] std::string FormatDecimal(Int128 unscaled, int scale);

/// Where a timestamp's text names its zone, or npos.
[[nodiscard]] inline size_t FindZone(std::string_view timestamp) {
  return timestamp.find_first_of("+-ZU", std::string_view("2000-01-01").size());
}

[[nodiscard]] inline bool NamesZone(std::string_view timestamp) {
  return FindZone(timestamp) != std::string_view::npos;
}

}  // namespace laketile
