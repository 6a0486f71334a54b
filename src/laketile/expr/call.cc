#include <arrow/array.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/expr/call_internal.h"
#include "laketile/expr/cast_internal.h"
#include "laketile/expr/decimals_internal.h"

namespace laketile {
namespace {

using enum TypeKind;

Type CommonNumber(const Type& one, const Type& other) {
  if (IsFloating(one) || IsFloating(other)) return {.kind = kDouble};
  if (IsInteger(one) && IsInteger(other)) return {.kind = std::max(one.kind, other.kind)};
  const Type a = AsDecimal(one);
  const Type b = AsDecimal(other);
  const int whole = std::max(a.precision - a.scale, b.precision - b.scale);
  const int scale = std::min(std::max(a.scale, b.scale), kMaxDigits - whole);
  return {.kind = kDecimal, .precision = whole + scale, .scale = scale};
}

std::optional<Type> CommonType(const Type& one, const Type& other) {
  if (one == other || other.kind == kVoid) return one;
  if (one.kind == kVoid || (one.kind == kString && other.kind != kVoid)) {
    if (one.kind == kVoid || !IsNumeric(other)) return other;
    return Type{.kind = IsInteger(other) ? kLong : kDouble};
  }
  if (other.kind == kString) return CommonType(other, one);
  if (IsNumeric(one) && IsNumeric(other)) return CommonNumber(one, other);
  if (!IsTime(one) || !IsTime(other)) return std::nullopt;
  return Type{.kind =
                  one.kind == kTimestamp || other.kind == kTimestamp ? kTimestamp : kTimestampNtz};
}

Term Literal(const Type& type, const ArrayPtr& value) {
  return {.kind = Term::Kind::kLiteral, .type = type, .literal = Unwrap(value->GetScalar(0))};
}

}  // namespace

void Refuse(std::string cause) {
  throw Error(ErrorCode::kInvalidPredicate, std::move(cause),
              "The manual's page on expressions lists what they may hold.");
}

void Call::RefuseTypes() const {
  std::vector<std::string> types;
  for (const Term& operand : operands) types.push_back(TypeName(operand.type));
  Refuse(fmt::format("{} does not take {}", name, fmt::join(types, " and ")));
}

Term Call::Take(size_t operand, TypeKind kind) {
  const Type& from = operands[operand].type;
  const Type to{.kind = kind};
  const bool narrows = IsInteger(to) && IsNumeric(from) && !IsInteger(from);
  if (narrows || !CanCast(from, to, kind == kString ? CastMode::kSql : CastMode::kExact) ||
      (from.kind == kBinary && kind == kString))
    RefuseTypes();
  return CastTo(std::move(operands[operand]), to, zone);
}

std::string Call::TextAt(size_t operand) {
  const Term text = Take(operand, kString);
  if (!text.is_literal() || !text.literal.scalar()->is_valid)
    Refuse(
        fmt::format("laketile supports {} only with a constant as argument {}", name, operand + 1));
  return std::string(text.LiteralCells()[0].text);
}

int64_t Call::CountAt(size_t operand) {
  operands[operand] = Take(operand, kInteger);
  return std::stoi(TextAt(operand));
}

Type Call::Unify(std::vector<size_t> places) {
  if (places.empty()) {
    places.resize(operands.size());
    std::ranges::iota(places, 0);
  }
  Type common;
  for (const size_t place : places) {
    const std::optional<Type> wider = CommonType(common, operands[place].type);
    if (!wider || (!IsPlain(*wider) && wider->kind != kVoid)) RefuseTypes();
    common = *wider;
  }
  // Arrow has few kernels for a type that holds only nulls.
  if (common.kind == kVoid) common.kind = kString;
  for (const size_t place : places)
    operands[place] = CastTo(std::move(operands[place]), common, zone);
  return common;
}

Term NullLiteral() {
  return {.kind = Term::Kind::kLiteral, .literal = arrow::MakeNullScalar(arrow::null())};
}

Term TextLiteral(std::string text) {
  return {.kind = Term::Kind::kLiteral,
          .type = {.kind = kString},
          .literal = arrow::Datum(std::move(text))};
}

Term WholeLiteral(const Type& type, Number value) {
  return Literal(type, Repeated(type, value, 1));
}

Term Folded(Term term) {
  if (!std::ranges::all_of(term.operands, &Term::is_literal)) return term;
  try {
    return Literal(term.type, term.Evaluate(*arrow::RecordBatch::Make(arrow::schema({}), 1,
                                                                      arrow::ArrayVector())));
  } catch (const Error& error) {
    throw Error(ErrorCode::kInvalidPredicate, error.cause(), "Correct the expression.");
  }
}

Term Apply(std::string function, const Type& type, std::vector<Term> operands,
           std::shared_ptr<arrow::compute::FunctionOptions> options) {
  return Folded({.type = type,
                 .operands = std::move(operands),
                 .kernel = [function = std::move(function), options = std::move(options)](
                               const std::vector<arrow::Datum>& values, int64_t) {
                   return Compute(function, values, options.get());
                 }});
}

Term ApplyToCells(const Type& type, std::vector<Term> operands, CellFunction function) {
  std::vector<Type> types;
  for (const Term& operand : operands) types.push_back(operand.type);
  auto kernel = [type, types, function = std::move(function)](
                    const std::vector<arrow::Datum>& values, int64_t rows) {
    std::vector<Cells> inputs;
    for (size_t i = 0; i < values.size(); ++i)
      inputs.push_back({.type = types[i], .array = AsArray(values[i], rows)});
    return MapCells(inputs, type, function);
  };
  return Folded({.type = type,
                 .operands = std::move(operands),
                 .kernel = std::move(kernel),
                 .can_fail = true});
}

Term CastTo(Term term, const Type& type, const std::string& zone) {
  const Type from = term.type;
  if (from == type) return term;
  if (!CanCast(from, type, CastMode::kSql))
    Refuse(fmt::format("laketile does not cast {} to {}", TypeName(from), TypeName(type)));
  const auto kernel = [=](const std::vector<arrow::Datum>& values, int64_t rows) {
    return Cast({.type = from, .array = AsArray(values[0], rows)}, type, CastMode::kSql, zone);
  };
  return Folded({.type = type,
                 .operands = Operands(std::move(term)),
                 .kernel = kernel,
                 .can_fail = !IsWidening({.from = from, .to = type}) || from.kind == kDecimal,
                 .is_cast = true});
}

Term AsCondition(Term term) {
  if (term.type.kind != kBoolean && term.type.kind != kVoid)
    Refuse(
        fmt::format("a condition is needed, and not a value of the type {}", TypeName(term.type)));
  return CastTo(std::move(term), {.kind = kBoolean}, "UTC");
}

Term Padded(Term term, int characters) {
  const Type type = term.type;
  Term padded = Apply("utf8_rpad", type, Operands(std::move(term)),
                      std::make_shared<arrow::compute::PadOptions>(characters));
  padded.padded_to = characters;
  return padded;
}

}  // namespace laketile
