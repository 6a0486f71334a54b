#pragma once

#include "laketile/expr/binder_internal.h"
#include "laketile/sql/blocking_internal.h"

namespace laketile::sql {

[[nodiscard]] bool IsAggregate(const Expression& expression);
[[nodiscard]] bool HasAggregate(const Expression& expression);

/// Splits the expressions of a query with groups into what is computed before grouping and after.
class Aggregates {
 public:
  /// `binder` is for the rows before grouping, and must outlive it.
  Aggregates(const Binder& binder, std::vector<Expression> keys);

  /// The same value, from the columns of the groups. Throws Error for a column that is neither a
  /// key nor within an aggregate.
  [[nodiscard]] Expression Lift(const Expression& expression);

  /// The keys, and then what each measure folds. Column `i` of the groups is called ColumnName(i).
  [[nodiscard]] const std::vector<Expression>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Measure>& measures() const { return measures_; }

 private:
  [[nodiscard]] Expression LiftAggregate(const Expression& call);
  [[nodiscard]] Expression Folded(Fold fold, const Expression& input, const Type& type);
  [[nodiscard]] Expression Count(const Expression& value);
  [[nodiscard]] Expression Sum(const Expression& value, const Type& type);
  [[nodiscard]] Expression Extreme(Fold fold, const Expression& value, const Type& type);

  const Binder* binder_;
  size_t keys_;
  std::vector<Expression> inputs_;
  std::vector<Measure> measures_;
};

/// For a column between two steps of a query.
[[nodiscard]] inline std::string ColumnName(size_t place) { return std::to_string(place); }

[[nodiscard]] inline Expression ColumnAt(ColumnPath path) {
  return {.kind = Expression::Kind::kColumn, .column = std::move(path)};
}

}  // namespace laketile::sql
