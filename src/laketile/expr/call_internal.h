#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "laketile/expr/term_internal.h"

namespace laketile {

// What the families of functions share to bind a call.

struct Call {
  std::string name;
  std::vector<Term> operands;
  std::string zone;
  int64_t now_micros = 0;

  /// Moves the operand out, as a value of that type. It must be of it, be a null or a string, or
  /// become one as Spark lets it without being asked.
  [[nodiscard]] Term Take(size_t operand, TypeKind kind);

  /// The value of an operand that has to be a literal.
  [[nodiscard]] std::string TextAt(size_t operand);
  [[nodiscard]] int64_t CountAt(size_t operand);

  /// Casts the operands at these places, or all, to the one type that Spark finds for them.
  Type Unify(std::vector<size_t> places = {});

  /// Throws the Error for operands of types that it does not take.
  [[noreturn]] void RefuseTypes() const;
};

struct Function {
  /// With a space between them.
  std::string_view names;
  int least_operands = 1;
  int most_operands = 1;
  Term (*bind)(Call&) = nullptr;
};

inline constexpr int kAnyNumber = std::numeric_limits<int>::max();

[[nodiscard]] std::span<const Function> Logic();
[[nodiscard]] std::span<const Function> Arithmetic();
[[nodiscard]] std::span<const Function> TextFunctions();
[[nodiscard]] std::span<const Function> TimeFunctions();

/// A time plus or less an interval or a number of days.
[[nodiscard]] Term ShiftTime(Call& call);

/// Throws Error(kInvalidPredicate).
[[noreturn]] void Refuse(std::string cause);

[[nodiscard]] Term NullLiteral();
[[nodiscard]] Term TextLiteral(std::string text);
[[nodiscard]] Term WholeLiteral(const Type& type, Number value);

/// A term of only literals becomes the literal that it comes to.
[[nodiscard]] Term Folded(Term term);

/// One of Arrow's functions, which must not fail.
[[nodiscard]] Term Apply(std::string function, const Type& type, std::vector<Term> operands,
                         std::shared_ptr<arrow::compute::FunctionOptions> options = nullptr);

/// A function that is computed row by row, and may fail.
[[nodiscard]] Term ApplyToCells(const Type& type, std::vector<Term> operands,
                                CellFunction function);

[[nodiscard]] Term CastTo(Term term, const Type& type, const std::string& zone);
[[nodiscard]] Term AsCondition(Term term);

/// A string with spaces added up to that many characters.
[[nodiscard]] Term Padded(Term term, int characters);

template <class... Terms>
[[nodiscard]] std::vector<Term> Operands(Terms... terms) {
  std::vector<Term> operands;
  (operands.push_back(std::move(terms)), ...);
  return operands;
}

}  // namespace laketile
