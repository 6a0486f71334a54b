#include <algorithm>
#include <array>

#include "laketile/base/error.h"
#include "laketile/base/units.h"
#include "laketile/parquet/calendar_internal.h"

namespace laketile {
namespace {

constexpr Number kFirstGregorianDay = -141'427;               // 1582-10-15
constexpr Number kFirstSafeMicros = -25'567 * kMicrosPerDay;  // 1900-01-01

// What to add to a Julian day for the Gregorian one of the same name. The two drift apart at each
// leap day that only the Julian calendar has, so years are counted from March.
Number DaysToAdd(Number day) {
  constexpr Number kMarchOfYearZero = -719'470;
  constexpr Number kDaysInFourYears = 1461;
  if (day >= kFirstGregorianDay) return 0;
  const Number year = FloorDiv((4 * (day - kMarchOfYearZero)) + 3, kDaysInFourYears);
  return 2 - FloorDiv(year, 100) + FloorDiv(year, 400);
}

}  // namespace

Calendar JulianCalendarIn(std::string_view zone) {
  constexpr std::array<std::string_view, 6> kUtc = {"UTC",     "Etc/UTC", "GMT",
                                                    "Etc/GMT", "Z",       "+00:00"};
  return std::ranges::contains(kUtc, zone) ? Calendar::kJulianUtc : Calendar::kJulianLocal;
}

bool IsAncient(const Type& type, Number value) {
  return (type.kind == TypeKind::kDate && value < kFirstGregorianDay) ||
         (type.kind == TypeKind::kTimestamp && value < kFirstSafeMicros);
}

void ToGregorian(const Type& type, Calendar calendar, std::span<Number> values) {
  if (calendar == Calendar::kGregorian || !IsAncient(type, std::ranges::min(values))) return;
  const Number units_per_day = type.kind == TypeKind::kDate ? 1 : kMicrosPerDay;
  if (type.kind != TypeKind::kDate && calendar == Calendar::kJulianLocal) {
    throw Error(ErrorCode::kUnsupportedFeature,
                "it has a time before 1900 in Spark's legacy calendar, and does not say that its "
                "time zone is UTC");
  }
  for (Number& value : values) value += DaysToAdd(FloorDiv(value, units_per_day)) * units_per_day;
}

}  // namespace laketile
