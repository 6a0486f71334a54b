#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/text_internal.h"
#include "laketile/base/time_zone_internal.h"
#include "laketile/base/units.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/expr/cast_internal.h"
#include "laketile/expr/decimals_internal.h"

namespace laketile {
namespace {

using enum TypeKind;
using Whole = std::optional<Int128>;

constexpr size_t kDateLength = std::string_view("2000-01-01").size();

std::string_view WithoutPlus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

Whole ToBoolean(const Type& from, const Cell& cell) {
  if (from.kind != kString) return cell.whole != 0 || cell.real != 0 ? 1 : 0;
  constexpr std::array<std::string_view, 10> kWords = {"false", "true", "f", "t", "no",
                                                       "yes",   "n",    "y", "0", "1"};
  const auto* word = std::ranges::find(kWords, FoldCase(cell.text));
  return word == kWords.end() ? Whole() : (word - kWords.begin()) % 2;
}

Whole ToDecimal(const Type& from, const Cell& cell, const Type& to, Rounding rounding) {
  if (from.kind == kString) return ParseDecimal(cell.text, to, rounding);
  if (!IsFloating(from))
    return Rescale({.unscaled = cell.whole, .scale = from.scale}, to, rounding);
  // By the fewest digits that stand for it. Spark first widens a float.
  return ParseDecimal(
      FormatFloating(rounding == Rounding::kRefuse ? from : Type{kDouble}, cell.real), to,
      rounding);
}

Whole ToInteger(const Type& from, const Cell& cell, const Type& to, bool is_exact) {
  Whole whole = cell.whole;
  if (IsFloating(from)) {
    if (!(std::abs(cell.real) < 1e19) || (is_exact && cell.real != std::trunc(cell.real)))
      return {};
    whole = static_cast<Int128>(cell.real);
  } else if (from.kind == kString) {
    whole = ParseNumber<int64_t>(WithoutPlus(cell.text));
    // Such as "7.0", which is how pandas saves integers that have nulls among them.
    if (!whole && is_exact) whole = ToDecimal(from, cell, AsDecimal(to), Rounding::kRefuse);
  } else if (from.scale > 0) {
    whole =
        ToDecimal(from, cell, AsDecimal(to), is_exact ? Rounding::kRefuse : Rounding::kTowardsZero);
  }
  const int bits = 8 << (static_cast<int>(to.kind) - static_cast<int>(kByte));
  const Int128 limit = Int128{1} << (bits - 1);
  return whole && *whole >= -limit && *whole < limit ? whole : Whole();
}

std::optional<double> ToReal(const Type& from, const Cell& cell, const Type& to, bool is_exact) {
  const auto parse = [&](std::string_view text) -> std::optional<double> {
    if (to.kind == kDouble) return ParseNumber<double>(text);
    return ParseNumber<float>(text);
  };
  if (from.kind == kString) return parse(WithoutPlus(cell.text));
  if (from.scale > 0) return parse(FormatDecimal(cell.whole, from.scale));
  if (IsFloating(from)) {
    const double real = to.kind == kFloat ? static_cast<float>(cell.real) : cell.real;
    return is_exact && std::isinf(real) != std::isinf(cell.real) ? std::nullopt
                                                                 : std::optional(real);
  }
  const double real =
      to.kind == kFloat ? static_cast<float>(cell.whole) : static_cast<double>(cell.whole);
  return is_exact && static_cast<Int128>(real) != cell.whole ? std::nullopt : std::optional(real);
}

// As microseconds. Spark also takes a year, or a year and a month, for its first day.
Whole ParseTime(std::string_view text, const Type& to, bool is_exact) {
  std::string spelled(text);
  if (!is_exact && text.size() < kDateLength - 2) spelled += text.size() == 4 ? "-01-01" : "-01";
  if (spelled.size() < 5 || spelled[4] != '-') return {};
  if (const size_t fraction = spelled.find('.'); is_exact && fraction != std::string::npos) {
    const std::string_view digits = text.substr(
        fraction + 1, text.find_first_not_of("0123456789", fraction + 1) - fraction - 1);
    if (digits.find_first_not_of('0', 6) != std::string_view::npos) return {};
  }
  if (NamesZone(text)) {
    if (is_exact && to.kind != kTimestamp) return {};
    const size_t zone = FindZone(text);
    spelled = std::string(Trim(text.substr(0, zone))) +
              std::string(to.kind != kTimestamp || text.ends_with("UTC") ? "" : text.substr(zone));
  }
  const std::optional<Value> micros = ParseValue({.kind = kTimestamp}, spelled);
  return micros ? Whole(std::get<Number>(*micros)) : Whole();
}

Whole ToTime(const Type& from, const Cell& cell, const Type& to, bool is_exact) {
  const Whole micros = from.kind == kString ? ParseTime(cell.text, to, is_exact)
                                            : cell.whole * (from.kind == kDate ? kMicrosPerDay : 1);
  if (!micros || *micros != static_cast<Number>(*micros)) return {};
  if (to.kind != kDate) return micros;
  if (is_exact && *micros % kMicrosPerDay != 0) return {};
  return FloorDiv(static_cast<Number>(*micros), kMicrosPerDay);
}

// Every value of `from` is one of `to`, and Arrow's kernel is the faster.
bool IsLossless(const Type& from, const Type& to) {
  return (from.kind == kString && to.kind == kBinary) ||
         (IsNumeric(from) && IsWidening({.from = from, .to = to}));
}

// Arrow parses text several times as fast, and takes fewer spellings. Null if it fails on a value.
ArrayPtr ParseWithArrow(const ArrayPtr& texts, const Type& to, const std::string& zone) {
  if (!IsInteger(to) && to.kind != kDouble && to.kind != kBoolean && !IsTime(to)) return nullptr;
  // The one that it takes and Spark does not is 0x1F.
  const auto& strings = dynamic_cast<const arrow::StringArray&>(*texts);
  if (strings.total_values_length() == 0) return nullptr;
  // NOLINTNEXTLINE(*-stringview-data-usage): the strings lie one after another.
  const std::string_view all(strings.GetView(0).data(), strings.total_values_length());
  if (all.contains('x') || all.contains('X')) return nullptr;
  const auto parse = [&](const Type& type) {
    LoadKernels();
    return arrow::compute::Cast(*texts, ArrowTypeOf(type)).ValueOr(nullptr);
  };
  int64_t first = 0;
  while (first + 1 < strings.length() && strings.IsNull(first)) ++first;
  if (to.kind != kTimestamp || NamesZone(strings.GetView(first))) return parse(to);
  const Cells local{.type = {kTimestampNtz}, .array = parse({kTimestampNtz})};
  return local.array ? Cast(local, to, CastMode::kExact, zone) : nullptr;
}

ArrayPtr Shifted(const Cells& times, const std::string& zone, const Type& to,
                 const ArrayPtr& texts = nullptr) {
  const int64_t rows = times.array->length();
  const auto* first = times.array->data()->GetValues<int64_t>(1);
  std::vector<int64_t> micros(first, first + rows);
  (to.kind == kTimestamp ? FromLocalTime : ToLocalTime)(zone, micros);
  for (int64_t row = 0; texts && row < rows; ++row) {
    if (NamesZone(Trim(Cells{{kString}, texts}[row].text))) micros[row] = first[row];
  }
  int64_t row = 0;
  return MapCells({&times, 1}, to, [&](std::span<const Cell>, std::string&) {
    while (times.array->IsNull(row)) ++row;
    return Cell{.whole = micros[row++]};
  });
}

}  // namespace

bool CanCast(const Type& from, const Type& to, CastMode mode) {
  const auto is_counted = [&](const Type& type) {
    return IsNumeric(type) || (type.kind == kBoolean && mode == CastMode::kSql);
  };
  const auto is_spelled = [](const Type& type) {
    return type.kind <= kBinary || type.kind == kDecimal;
  };
  return from == to || from.kind == kVoid || (is_counted(from) && is_counted(to)) ||
         (IsTime(from) && IsTime(to)) || (HoldsBytes(from) && HoldsBytes(to)) ||
         (from.kind == kString && is_spelled(to)) ||
         (to.kind == kString && is_spelled(from) && mode == CastMode::kSql);
}

std::optional<Cell> CastCell(const Type& from, const Cell& cell, const Type& to, CastMode mode) {
  if (HoldsBytes(to))
    return to.kind == kBinary || IsValidUtf8(cell.text) ? std::optional(cell) : std::nullopt;
  const bool is_exact = mode == CastMode::kExact;
  const Cell trimmed{.whole = cell.whole, .real = cell.real, .text = Trim(cell.text)};
  if (IsFloating(to)) {
    const std::optional<double> real = ToReal(from, trimmed, to, is_exact);
    return real ? std::optional(Cell{.real = *real}) : std::nullopt;
  }
  Whole whole;
  if (to.kind == kBoolean) whole = ToBoolean(from, trimmed);
  if (to.kind == kDecimal)
    whole = ToDecimal(from, trimmed, to, is_exact ? Rounding::kRefuse : Rounding::kHalfUp);
  if (IsInteger(to)) whole = ToInteger(from, trimmed, to, is_exact);
  if (IsTime(to)) whole = ToTime(from, trimmed, to, is_exact);
  return whole ? std::optional(Cell{.whole = *whole}) : std::nullopt;
}

ArrayPtr Cast(const Cells& values, const Type& to, CastMode mode, const std::string& zone) {
  const Type& from = values.type;
  if (from == to) return values.array;
  if (from.kind == kVoid)
    return Unwrap(arrow::MakeArrayOfNull(ArrowTypeOf(to), values.array->length()));
  if (IsLossless(from, to)) {
    const auto options = arrow::compute::CastOptions::Unsafe(ArrowTypeOf(to));
    return Compute("cast", {values.array}, &options).make_array();
  }
  if (ArrayPtr parsed = from.kind == kString ? ParseWithArrow(values.array, to, zone) : nullptr)
    return parsed;
  if (zone == "UTC" && IsTime(from) && IsTime(to) && from.kind != kDate && to.kind != kDate)
    return Unwrap(values.array->View(ArrowTypeOf(to)));
  if (from.kind == kTimestamp && zone != "UTC") {
    const Type local{.kind = kTimestampNtz};
    return Cast({local, Shifted(values, zone, local)}, to, mode, zone);
  }
  ArrayPtr cast = MapCells({&values, 1}, to, [&](std::span<const Cell> in, std::string& scratch) {
    if (to.kind == kString && from.kind != kBinary)
      return Cell{.text = scratch = FormatCell(from, in[0])};
    if (const std::optional<Cell> cell = CastCell(from, in[0], to, mode)) return *cell;
    throw Error(ErrorCode::kInvalidData,
                fmt::format("{} does not fit the type {}", ShowCell(from, in[0]), TypeName(to)),
                "Correct the value, or choose a type that holds it.");
  });
  if (to.kind != kTimestamp || zone == "UTC") return cast;
  return Shifted({to, cast}, zone, to, from.kind == kString ? values.array : nullptr);
}

}  // namespace laketile
