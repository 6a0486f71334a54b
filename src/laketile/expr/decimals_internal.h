#pragma once

#include <optional>
#include <string_view>

#include "laketile/delta/value_internal.h"

namespace laketile {

inline constexpr int kMaxDigits = 38;

/// The number `unscaled` / 10^`scale`.
struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;
};

enum class Rounding : uint8_t { kRefuse, kHalfUp, kTowardsZero, kFloor, kCeiling };

/// These give the unscaled value as a decimal of the type `to`, or nothing if it does not fit.
[[nodiscard]] std::optional<Int128> Rescale(Decimal value, const Type& to, Rounding rounding);
[[nodiscard]] std::optional<Int128> ParseDecimal(std::string_view text, const Type& to,
                                                 Rounding rounding);

/// `symbol` is one of + - * / %. The divisor is not zero.
[[nodiscard]] std::optional<Int128> Calculate(char symbol, Decimal left, Decimal right,
                                              const Type& to,
                                              Rounding rounding = Rounding::kHalfUp);

/// Spark's type for the result, which gives up digits after the point where 38 are too few.
[[nodiscard]] Type DecimalResult(char symbol, const Type& left, const Type& right);

/// A decimal as it is, or the one that holds every value of an integer type.
[[nodiscard]] Type AsDecimal(const Type& type);

}  // namespace laketile
