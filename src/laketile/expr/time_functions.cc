#include <arrow/compute/api_scalar.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "laketile/base/text_internal.h"
#include "laketile/base/units.h"
#include "laketile/expr/call_internal.h"

namespace laketile {
namespace {

namespace chrono = std::chrono;
namespace compute = arrow::compute;
using enum TypeKind;
using Inputs = std::span<const Cell>;

constexpr Type kLocal = {.kind = kTimestampNtz};

struct Unit {
  std::string_view name;
  compute::CalendarUnit floor;
  /// Its length, in one of the two.
  Number months = 0;
  Number micros = 0;
};

const Unit& UnitNamed(std::string_view text) {
  using enum compute::CalendarUnit;
  static constexpr std::array<Unit, 8> kUnits = {{{"year", YEAR, 12},
                                                  {"quarter", QUARTER, 3},
                                                  {"month", MONTH, 1},
                                                  {"week", WEEK, 0, 7 * kMicrosPerDay},
                                                  {"day", DAY, 0, kMicrosPerDay},
                                                  {"hour", HOUR, 0, 3'600'000'000},
                                                  {"minute", MINUTE, 0, 60'000'000},
                                                  {"second", SECOND, 0, 1'000'000}}};
  std::string name = FoldCase(text);
  if (name == "yyyy" || name == "yy") name = "year";
  if (name == "mm" || name == "mon") name = "month";
  if (name == "dd") name = "day";
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  if (unit == kUnits.end())
    Refuse(fmt::format("laketile does not support the unit of time '{}'", text));
  return *unit;
}

// What the session's clocks show at the operand.
Term LocalTime(Call& call, size_t operand) {
  // A string may name a zone.
  if (call.operands[operand].type.kind == kString)
    call.operands[operand] = call.Take(operand, kTimestamp);
  return call.Take(operand, kTimestampNtz);
}

Cell InRange(Int128 time, const Type& type) {
  if (type.kind == kDate ? time == static_cast<int32_t>(time) : time == static_cast<Number>(time))
    return {.whole = time};
  throw Error(ErrorCode::kInvalidData,
              fmt::format("a result overflows the type {}", TypeName(type)));
}

Term BindPart(Call& call) {
  std::string function = call.name;
  std::shared_ptr<compute::FunctionOptions> options;
  if (function == "dayofmonth") function = "day";
  if (function == "dayofyear") function = "day_of_year";
  if (function == "weekofyear") function = "iso_week";
  if (function == "dayofweek") {
    function = "day_of_week";
    options =
        std::make_shared<compute::DayOfWeekOptions>(/*count_from_zero=*/false, /*week_start=*/7);
  }
  const bool is_of_clock = function == "hour" || function == "minute" || function == "second";
  Term time = is_of_clock ? LocalTime(call, 0) : call.Take(0, kDate);
  return CastTo(Apply(function, {.kind = kLong}, Operands(std::move(time)), options),
                {.kind = kInteger}, call.zone);
}

Term BindTruncate(Call& call) {
  const bool gives_date = call.name == "trunc";
  const Unit& unit = UnitNamed(call.TextAt(gives_date ? 1 : 0));
  if (gives_date && unit.months == 0 && unit.name != "week")
    Refuse(fmt::format("laketile does not support trunc to the {}", unit.name));
  const auto floor = [&](Term time) {
    const Type type = time.type;
    return Apply("floor_temporal", type, Operands(std::move(time)),
                 std::make_shared<compute::RoundTemporalOptions>(1, unit.floor));
  };
  if (gives_date) return floor(call.Take(0, kDate));
  Term instant = call.Take(1, kTimestamp);
  Term local = CastTo(instant, kLocal, call.zone);
  if (unit.months > 0 || unit.micros >= kMicrosPerDay)
    return CastTo(floor(std::move(local)), {.kind = kTimestamp}, call.zone);
  // In an hour that the clocks repeat, it keeps its own offset.
  return ApplyToCells({.kind = kTimestamp}, Operands(std::move(instant), std::move(local)),
                      [step = unit.micros](Inputs in, std::string&) {
                        return Cell{.whole = in[0].whole - (((in[1].whole % step) + step) % step)};
                      });
}

Term BindFormat(Call& call) {
  constexpr std::string_view kLayout = "yyyy-MM-ddTHH:mm:ss";
  const std::string pattern = call.TextAt(1);
  // For each letter of the pattern, its place in a time of that layout.
  std::vector<size_t> places;
  while (places.size() < pattern.size()) {
    const size_t at = places.size();
    const std::string run = pattern.substr(at, pattern.find_first_not_of(pattern[at], at) - at);
    const bool is_field =
        run.size() > 1 && (run[0] != 'y' || run.size() == 4) && kLayout.contains(run);
    if (!is_field && run.find_first_of("-/:._ ") != 0)
      Refuse(fmt::format("laketile does not support '{}' in date_format", run));
    for (size_t i = 0; i < run.size(); ++i)
      places.push_back(is_field ? kLayout.find(run) + i : std::string::npos);
  }
  Term time = CastTo(call.Take(0, kTimestamp), kLocal, call.zone);
  return ApplyToCells({.kind = kString}, Operands(std::move(time)),
                      [=](Inputs in, std::string& text) {
                        const std::string spelled = FormatCell(kLocal, in[0]);
                        text = pattern;
                        for (size_t i = 0; i < text.size(); ++i) {
                          if (places[i] != std::string::npos) text[i] = spelled[places[i]];
                        }
                        return Cell{.text = text};
                      });
}

Term BindDays(Call& call) {
  const bool is_span = call.name == "datediff";
  const int sign = call.name == "date_add" || call.name == "+" ? 1 : -1;
  const Type type{.kind = is_span ? kInteger : kDate};
  return ApplyToCells(type, Operands(call.Take(0, kDate), call.Take(1, is_span ? kDate : kInteger)),
                      [=](Inputs in, std::string&) {
                        return InRange(in[0].whole + (sign * in[1].whole), {.kind = kDate});
                      });
}

Term BindInterval(Call& call) {
  std::string name = FoldCase(call.TextAt(1));
  if (name.ends_with('s')) name.pop_back();
  const Unit& unit = UnitNamed(name);
  const Type type{.kind = unit.months > 0 ? kYearMonthInterval : kDayTimeInterval};
  const Int128 length = Int128{call.CountAt(0)} * (unit.months + unit.micros);
  if (length != (unit.months > 0 ? static_cast<int32_t>(length) : static_cast<Number>(length)))
    Refuse("an interval is too long");
  Term interval = WholeLiteral(type, static_cast<Number>(length));
  interval.counts_days = unit.months > 0 || unit.micros >= kMicrosPerDay;
  return interval;
}

// A day that the new month lacks becomes its last.
Int128 AddMonths(Int128 micros, Int128 months) {
  constexpr int kMostMonths = 120'000;
  const Number day = FloorDiv(static_cast<Number>(micros), kMicrosPerDay);
  if (months > kMostMonths || months < -kMostMonths || !FormatValue({.kind = kDate}, day))
    throw Error(ErrorCode::kInvalidData, "a time lies outside the years 1 to 9999");
  chrono::year_month_day date = chrono::year_month_day(chrono::sys_days(chrono::days(day))) +
                                chrono::months(static_cast<int>(months));
  if (!date.ok()) date = date.year() / date.month() / chrono::last;
  return micros + (Int128{chrono::sys_days(date).time_since_epoch().count() - day} * kMicrosPerDay);
}

// NOLINTNEXTLINE(misc-const-correctness): all functions are bound alike.
Term BindNow(Call& call) {
  const Term now = WholeLiteral({.kind = kTimestamp}, call.now_micros);
  return call.name == "current_date" ? CastTo(now, {.kind = kDate}, call.zone) : now;
}

constexpr std::array kFunctions = {
    Function{"year quarter month day dayofmonth dayofweek dayofyear weekofyear hour minute second",
             1, 1, BindPart},
    Function{"to_date date", 1, 1, [](Call& call) { return call.Take(0, kDate); }},
    Function{"timestamp", 1, 1, [](Call& call) { return call.Take(0, kTimestamp); }},
    Function{"trunc date_trunc", 2, 2, BindTruncate},
    Function{"date_format", 2, 2, BindFormat},
    Function{"date_add date_sub datediff", 2, 2, BindDays},
    Function{"interval", 2, 2, BindInterval},
    Function{"current_date current_timestamp now", 0, 0, BindNow},
};

}  // namespace

std::span<const Function> TimeFunctions() { return kFunctions; }

Term ShiftTime(Call& call) {
  if (call.name == "+" && !IsTime(call.operands[0].type))
    std::swap(call.operands[0], call.operands[1]);
  const Term& interval = call.operands[1];
  const TypeKind kind = call.operands[0].type.kind;
  if (kind == kDate && IsInteger(interval.type) && interval.type.kind != kLong)
    return BindDays(call);
  const bool counts_months = interval.type.kind == kYearMonthInterval;
  if (!IsTime({kind}) || !interval.is_literal() ||
      (!counts_months && interval.type.kind != kDayTimeInterval))
    call.RefuseTypes();
  const Int128 length = interval.LiteralCells()[0].whole * (call.name == "+" ? 1 : -1);
  const Type type{.kind = kind == kDate && !interval.counts_days ? kTimestamp : kind};
  // Months and whole days pass on the calendar, and the rest on a stopwatch.
  const Int128 rest = counts_months ? 0 : length % kMicrosPerDay;
  Term time = std::move(call.operands[0]);
  if (length != rest) {
    time = ApplyToCells(
        kLocal, Operands(CastTo(std::move(time), kLocal, call.zone)), [=](Inputs in, std::string&) {
          return InRange(
              counts_months ? AddMonths(in[0].whole, length) : in[0].whole + length - rest, kLocal);
        });
  }
  time = CastTo(std::move(time), type, call.zone);
  if (rest == 0) return time;
  return ApplyToCells(type, Operands(std::move(time)),
                      [=](Inputs in, std::string&) { return InRange(in[0].whole + rest, type); });
}

}  // namespace laketile
