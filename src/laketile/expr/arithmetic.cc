#include <fmt/format.h>

#include <array>
#include <cmath>

#include "laketile/base/text_internal.h"
#include "laketile/expr/call_internal.h"
#include "laketile/expr/cast_internal.h"
#include "laketile/expr/decimals_internal.h"

namespace laketile {
namespace {

using enum TypeKind;
using Inputs = std::span<const Cell>;

Cell Fitting(std::optional<Int128> result, const Type& type) {
  if (result) return {.whole = *result};
  throw Error(ErrorCode::kInvalidData,
              fmt::format("a result overflows the type {}", TypeName(type)),
              "Cast an operand to a wider type.");
}

void CheckDivisor(const Cell& divisor) {
  if (divisor.whole == 0 && divisor.real == 0)
    throw Error(ErrorCode::kInvalidData, "divide by zero", "Write the divisor as nullif(x, 0).");
}

Term Checked(const char* function, Call& call) {
  const Type type = call.operands[0].type;
  Term term = Apply(function, type, std::move(call.operands));
  term.can_fail = !term.is_literal();
  return term;
}

// A string or a null counts as a double.
const Type& NumberAt(Call& call, size_t operand) {
  if (!IsNumeric(call.operands[operand].type)) call.operands[operand] = call.Take(operand, kDouble);
  return call.operands[operand].type;
}

// Returns whether they are to be taken as decimals, each with digits of its own.
bool UnifyNumbers(Call& call) {
  const Type left = call.operands[0].type;
  const Type right = call.operands[1].type;
  const auto is_exact = [](const Type& type) { return IsNumeric(type) && !IsFloating(type); };
  if (is_exact(left) && is_exact(right) && (left.kind == kDecimal || right.kind == kDecimal))
    return true;
  if (left.kind == kVoid && right.kind == kVoid) NumberAt(call, 0);
  const Type common = call.Unify();
  if (!IsNumeric(common)) call.RefuseTypes();
  return common.kind == kDecimal;
}

// An integer literal has only the digits that it is written with.
Type DigitsOf(const Term& term) {
  if (!term.is_literal() || !IsInteger(term.type) || term.type.kind == kByte)
    return AsDecimal(term.type);
  const Cells value = term.LiteralCells();
  if (!value.ValueAt(0)) return AsDecimal(term.type);
  const Int128 whole = value[0].whole;
  return {.kind = kDecimal,
          .precision = static_cast<int>(FormatDecimal(whole < 0 ? -whole : whole, 0).size())};
}

Term OnDecimals(char symbol, Call& call) {
  const Type left = DigitsOf(call.operands[0]);
  const Type right = DigitsOf(call.operands[1]);
  const Type type = DecimalResult(symbol, left, right);
  return ApplyToCells(type, std::move(call.operands), [=](Inputs in, std::string&) {
    if (symbol == '/' || symbol == '%') CheckDivisor(in[1]);
    return Fitting(Calculate(symbol, {in[0].whole, left.scale}, {in[1].whole, right.scale}, type),
                   type);
  });
}

Term BindSumOrProduct(Call& call) {
  const char symbol = call.name[0];
  if (symbol != '*' && (IsTime(call.operands[0].type) || IsTime(call.operands[1].type)))
    return ShiftTime(call);
  if (UnifyNumbers(call)) return OnDecimals(symbol, call);
  if (symbol == '*') return Checked("multiply_checked", call);
  return Checked(symbol == '+' ? "add_checked" : "subtract_checked", call);
}

Term BindDivide(Call& call) {
  if (UnifyNumbers(call)) return OnDecimals('/', call);
  for (Term& operand : call.operands)
    operand = CastTo(std::move(operand), {.kind = kDouble}, call.zone);
  return Checked("divide_checked", call);
}

Term BindWholeDivide(Call& call) {
  if (!UnifyNumbers(call) && IsFloating(call.operands[0].type)) call.RefuseTypes();
  const int left = call.operands[0].type.scale;
  const int right = call.operands[1].type.scale;
  const Type digits = AsDecimal({.kind = kLong});
  return CastTo(ApplyToCells(digits, std::move(call.operands),
                             [=](Inputs in, std::string&) {
                               CheckDivisor(in[1]);
                               return Fitting(
                                   Calculate('/', {in[0].whole, left}, {in[1].whole, right}, digits,
                                             Rounding::kTowardsZero),
                                   digits);
                             }),
                {.kind = kLong}, call.zone);
}

// pmod adds the divisor to a remainder below zero.
Term BindRemainder(Call& call) {
  const bool is_positive = call.name == "pmod";
  const bool are_decimals = UnifyNumbers(call);
  if (is_positive && !IsInteger(call.Unify())) call.RefuseTypes();
  if (are_decimals) return OnDecimals('%', call);
  const Type type = call.operands[0].type;
  // Arrow's is far faster, but its error for a zero gives no advice.
  if (const Term& divisor = call.operands[1];
      IsInteger(type) && !is_positive && divisor.is_literal() &&
      Compute("not_equal", {divisor.literal, arrow::Datum(0)}) == arrow::Datum(true))
    return Checked("remainder", call);
  return ApplyToCells(type, std::move(call.operands), [=](Inputs in, std::string&) {
    CheckDivisor(in[1]);
    if (IsFloating(type)) return Cell{.real = std::fmod(in[0].real, in[1].real)};
    const Int128 rest = in[0].whole % in[1].whole;
    return Cell{.whole = is_positive && rest < 0 ? (rest + in[1].whole) % in[1].whole : rest};
  });
}

Term BindSign(Call& call) {
  NumberAt(call, 0);
  return Checked(call.name == "abs" ? "abs_checked" : "negate_checked", call);
}

Term RoundDecimal(Call& call, int scale, Rounding rounding) {
  const Type from = call.operands[0].type;
  const Type type{.kind = kDecimal,
                  .precision = std::min(from.precision - from.scale + 1 + scale, kMaxDigits),
                  .scale = scale};
  return ApplyToCells(type, Operands(std::move(call.operands[0])), [=](Inputs in, std::string&) {
    return Fitting(Rescale({in[0].whole, from.scale}, type, rounding), type);
  });
}

Term BindFloorOrCeiling(Call& call) {
  const bool is_floor = call.name == "floor";
  const Type from = NumberAt(call, 0);
  if (from.scale > 0)
    return RoundDecimal(call, 0, is_floor ? Rounding::kFloor : Rounding::kCeiling);
  if (from.kind == kDecimal) return std::move(call.operands[0]);
  if (IsInteger(from)) return call.Take(0, kLong);
  return ApplyToCells({.kind = kLong}, std::move(call.operands), [=](Inputs in, std::string&) {
    // Spark gives 0 for NaN.
    const double real = std::isnan(in[0].real) ? 0 : in[0].real;
    const double whole = is_floor ? std::floor(real) : std::ceil(real);
    const bool fits = whole >= -0x1p63 && whole < 0x1p63;
    return Fitting(fits ? std::optional(static_cast<Int128>(whole)) : std::nullopt,
                   {.kind = kLong});
  });
}

Term BindRound(Call& call) {
  constexpr int kMostPlaces = 20;
  const int64_t places = call.operands.size() > 1 ? call.CountAt(1) : 0;
  if (places < 0 || places > kMostPlaces)
    Refuse(fmt::format("laketile supports round only to 0 to {} places", kMostPlaces));
  const Type type = NumberAt(call, 0);
  if (IsInteger(type)) return std::move(call.operands[0]);
  if (type.kind == kDecimal)
    return RoundDecimal(call, std::min<int>(type.scale, places), Rounding::kHalfUp);
  const Type digits{.kind = kDecimal, .precision = kMaxDigits, .scale = static_cast<int>(places)};
  return ApplyToCells(type, Operands(std::move(call.operands[0])), [=](Inputs in, std::string&) {
    // One that is too large for the digits has no fraction.
    const std::optional<Cell> rounded = CastCell(type, in[0], digits, CastMode::kSql);
    return rounded ? CastCell(digits, *rounded, type, CastMode::kSql).value_or(in[0]) : in[0];
  });
}

constexpr std::array kFunctions = {
    Function{"+ - *", 2, 2, BindSumOrProduct},
    Function{"/", 2, 2, BindDivide},
    Function{"div", 2, 2, BindWholeDivide},
    Function{"% mod pmod", 2, 2, BindRemainder},
    Function{"abs negative", 1, 1, BindSign},
    Function{"floor ceil ceiling", 1, 1, BindFloorOrCeiling},
    Function{"round", 1, 2, BindRound},
};

}  // namespace

std::span<const Function> Arithmetic() { return kFunctions; }

}  // namespace laketile
