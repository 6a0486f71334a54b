#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "laketile/base/error.h"
#include "laketile/expr/call_internal.h"
#include "laketile/expr/decimals_internal.h"
#include "laketile/sql/aggregates_internal.h"

namespace laketile::sql {
namespace {

using enum TypeKind;

Expression Called(const char* name, std::vector<Expression> operands) {
  return {.text = name, .operands = std::move(operands)};
}

Expression Literal(TypeKind kind, const char* text) {
  return {.kind = Expression::Kind::kLiteral, .text = text, .type = {kind}};
}

Expression As(const Type& type, Expression value) {
  return {.kind = Expression::Kind::kCast, .type = type, .operands = {std::move(value)}};
}

Type Widened(const Type& decimal, int digits, int places) {
  return {.kind = kDecimal,
          .precision = std::min(kMaxDigits, decimal.precision + digits),
          .scale = std::min(kMaxDigits, decimal.scale + places)};
}

}  // namespace

bool IsAggregate(const Expression& expression) {
  constexpr std::array<std::string_view, 7> kNames = {
      "avg", "count", "count distinct", "max", "mean", "min", "sum"};
  return expression.kind == Expression::Kind::kCall &&
         std::ranges::contains(kNames, expression.text);
}

bool HasAggregate(const Expression& expression) {
  return IsAggregate(expression) || std::ranges::any_of(expression.operands, HasAggregate);
}

Aggregates::Aggregates(const Binder& binder, std::vector<Expression> keys)
    : binder_(&binder), keys_(keys.size()), inputs_(std::move(keys)) {}

Expression Aggregates::Lift(const Expression& expression) {
  for (size_t key = 0; key < keys_; ++key) {
    if (inputs_[key] == expression) return ColumnAt({ColumnName(key)});
  }
  if (IsAggregate(expression)) return LiftAggregate(expression);
  if (expression.kind == Expression::Kind::kColumn) {
    throw Error(ErrorCode::kInvalidOperation,
                fmt::format("{} has many values in a group", FormatColumn(expression.column)),
                "Add it to GROUP BY, or put it in an aggregate such as max.");
  }
  Expression lifted{.kind = expression.kind, .text = expression.text, .type = expression.type};
  for (const Expression& operand : expression.operands) lifted.operands.push_back(Lift(operand));
  return lifted;
}

Expression Aggregates::LiftAggregate(const Expression& call) {
  if (call.operands.size() != 1 || HasAggregate(call.operands[0]))
    Refuse(fmt::format("{} takes one value, with no aggregate in it", call.text));
  const Expression& value = call.operands[0];
  if (call.text == "count") return Count(value);
  const Type type = binder_->Bind(value).type;
  const bool adds = call.text == "sum" || call.text == "avg" || call.text == "mean";
  if (adds ? !IsNumeric(type) && type.kind != kString && type.kind != kVoid : !IsPlain(type))
    Refuse(fmt::format("{} does not take {}", call.text, TypeName(type)));
  if (call.text == "count distinct") return Folded(Fold::kCountDistinct, value, {kLong});
  if (!adds) return Extreme(call.text == "min" ? Fold::kMin : Fold::kMax, value, type);
  if (call.text == "sum") return Sum(value, type);
  if (type.kind != kDecimal) return Called("/", {Sum(value, {kDouble}), Count(value)});
  return As(Widened(type, 4, 4), Called("/", {Sum(value, type), Count(value)}));
}

Expression Aggregates::Folded(Fold fold, const Expression& input, const Type& type) {
  size_t measure = 0;
  while (measure < measures_.size() &&
         (measures_[measure].fold != fold || inputs_[keys_ + measure] != input))
    ++measure;
  if (measure == measures_.size()) {
    measures_.push_back({.fold = fold, .type = type});
    inputs_.push_back(input);
  }
  return ColumnAt({ColumnName(keys_ + measure)});
}

// The sum of no counts is null.
Expression Aggregates::Count(const Expression& value) {
  return Called("coalesce", {Folded(Fold::kCount, value, {kLong}), Literal(kLong, "0")});
}

Expression Aggregates::Sum(const Expression& value, const Type& type) {
  constexpr int kSumDigits = 10;
  if (IsInteger(type)) return Folded(Fold::kSum, value, {kLong});
  if (type.kind == kDecimal) return Folded(Fold::kSum, value, Widened(type, kSumDigits, 0));
  return Folded(Fold::kSum, As({kDouble}, value), {kDouble});
}

// Arrow passes over NaN, which to Spark is the greatest.
Expression Aggregates::Extreme(Fold fold, const Expression& value, const Type& type) {
  if (!IsFloating(type)) return Folded(fold, value, type);
  const Expression is_nan = Called("isnan", {value});
  const Expression null = Literal(kVoid, "");
  const Expression of_others = Folded(fold, Called("if", {is_nan, null, value}), type);
  const Expression nan = Called(
      "if", {Folded(Fold::kMax, is_nan, {kBoolean}), As(type, Literal(kString, "NaN")), null});
  return Called("coalesce",
                fold == Fold::kMax ? std::vector{nan, of_others} : std::vector{of_others, nan});
}

}  // namespace laketile::sql
