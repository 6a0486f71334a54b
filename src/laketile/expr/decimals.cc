#include <arrow/util/decimal.h>

#include <algorithm>

#include "laketile/expr/decimals_internal.h"

namespace laketile {
namespace {

using Wide = arrow::BasicDecimal256;
constexpr int kWideDigits = 76;

Wide Widen(Int128 value) {
  return Wide(
      arrow::BasicDecimal128(static_cast<int64_t>(value >> 64U), static_cast<uint64_t>(value)));
}

std::optional<Wide> AddDigits(const Wide& value, int digits) {
  if (value == Wide(0)) return value;
  if (digits >= kWideDigits || !value.FitsInPrecision(kWideDigits - digits)) return std::nullopt;
  return value.IncreaseScaleBy(digits);
}

std::optional<Int128> Divide(const Wide& dividend, const Wide& divisor, const Type& to,
                             Rounding rounding) {
  Wide quotient;
  Wide rest;
  dividend.Divide(divisor, &quotient, &rest);
  if (rest != Wide(0)) {
    const bool is_negative = dividend.IsNegative() != divisor.IsNegative();
    if (rounding == Rounding::kRefuse) return std::nullopt;
    if (rounding == Rounding::kHalfUp
            ? Wide::Abs(rest) + Wide::Abs(rest) >= Wide::Abs(divisor)
            : rounding == (is_negative ? Rounding::kFloor : Rounding::kCeiling))
      quotient += Wide(is_negative ? -1 : 1);
  }
  if (!quotient.FitsInPrecision(to.precision)) return std::nullopt;
  const auto words = quotient.little_endian_array();
  return (Int128{static_cast<int64_t>(words[1])} << 64U) | words[0];
}

// `dividend` / `divisor` / 10^`scale`.
std::optional<Int128> Fit(const Wide& dividend, const Wide& divisor, int scale, const Type& to,
                          Rounding rounding) {
  const std::optional<Wide> above = AddDigits(dividend, std::max(0, to.scale - scale));
  const std::optional<Wide> below = AddDigits(divisor, std::max(0, scale - to.scale));
  if (!above) return std::nullopt;
  // Too small a fraction to hold rounds as any other below a half does.
  if (!below) return Divide(Wide(*above == Wide(0) ? 0 : above->Sign()), Wide(10), to, rounding);
  return Divide(*above, *below, to, rounding);
}

}  // namespace

std::optional<Int128> Rescale(Decimal value, const Type& to, Rounding rounding) {
  return Fit(Widen(value.unscaled), Wide(1), value.scale, to, rounding);
}

std::optional<Int128> ParseDecimal(std::string_view text, const Type& to, Rounding rounding) {
  arrow::Decimal256 value;
  int32_t precision = 0;
  int32_t scale = 0;
  constexpr size_t kLongestText = 400;
  if (text.size() > kLongestText ||
      !arrow::Decimal256::FromString(text, &value, &precision, &scale).ok() ||
      precision > kWideDigits)
    return std::nullopt;
  return Fit(value, Wide(1), scale, to, rounding);
}

std::optional<Int128> Calculate(char symbol, Decimal left, Decimal right, const Type& to,
                                Rounding rounding) {
  Wide a = Widen(left.unscaled);
  Wide b = Widen(right.unscaled);
  if (symbol == '*') return Fit(a * b, Wide(1), left.scale + right.scale, to, rounding);
  if (symbol == '/') return Fit(a, b, left.scale - right.scale, to, rounding);
  const int scale = std::max(left.scale, right.scale);
  a = a.IncreaseScaleBy(scale - left.scale);
  b = b.IncreaseScaleBy(scale - right.scale);
  if (symbol == '%') b = a / b * b;
  return Fit(symbol == '+' ? a + b : a + -b, Wide(1), scale, to, rounding);
}

Type DecimalResult(char symbol, const Type& left, const Type& right) {
  constexpr int kKeptScale = 6;
  const int left_whole = left.precision - left.scale;
  const int right_whole = right.precision - right.scale;
  int scale = std::max(left.scale, right.scale);
  int whole = std::max(left_whole, right_whole) + 1;
  if (symbol == '%') whole = std::min(left_whole, right_whole);
  if (symbol == '*') {
    scale = left.scale + right.scale;
    whole = left_whole + right_whole + 1;
  } else if (symbol == '/') {
    scale = std::max(kKeptScale, left.scale + right.precision + 1);
    whole = left_whole + right.scale;
  }
  if (whole + scale > kMaxDigits) scale = std::max(kMaxDigits - whole, std::min(scale, kKeptScale));
  return {
      .kind = TypeKind::kDecimal, .precision = std::min(whole + scale, kMaxDigits), .scale = scale};
}

Type AsDecimal(const Type& type) {
  const auto digits = [](int precision) {
    return Type{.kind = TypeKind::kDecimal, .precision = precision};
  };
  switch (type.kind) {
    case TypeKind::kByte: return digits(3);
    case TypeKind::kShort: return digits(5);
    case TypeKind::kInteger: return digits(10);
    case TypeKind::kLong: return digits(20);
    default: return type;
  }
}

}  // namespace laketile
