#pragma once

#include <string>
#include <vector>

#include "laketile/delta/schema.h"
#include "laketile/expr/tokens_internal.h"

namespace laketile {

/// Spark SQL as it was written, before any column or function is looked up.
struct Expression {
  enum class Kind : uint8_t { kColumn, kLiteral, kCast, kCall };

  Kind kind = Kind::kCall;
  /// A literal's text, or the name of a function or an operator in lower case.
  std::string text;
  /// Of a literal, or what a cast gives.
  Type type;
  ColumnPath column;
  std::vector<Expression> operands;

  bool operator==(const Expression&) const = default;
};

/// Takes one expression from the front.
[[nodiscard]] Expression ParseExpression(Tokens& tokens);

/// Throws Error(kInvalidPredicate) with the place.
[[nodiscard]] Expression ParseExpression(std::string_view text);

}  // namespace laketile
