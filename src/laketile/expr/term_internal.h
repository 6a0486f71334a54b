#pragma once

#include <functional>
#include <string>
#include <vector>

#include "laketile/expr/cells_internal.h"

namespace laketile {

/// Computes a function from its operands' values, each an array of `rows` rows or a scalar.
using Kernel = std::function<arrow::Datum(const std::vector<arrow::Datum>& operands, int64_t rows)>;

/// An expression whose columns, types and functions are settled. Safe to share between threads.
struct Term {
  enum class Kind : uint8_t {
    kColumn,
    kLiteral,
    kFunction,
    // The bounds of a file can tell what these come to.
    kNot,
    kIsNull,
    kEqual,
    kLess,
    kIn,
    // These take each operand only for the rows that the ones before it leave open.
    kAnd,
    kOr,
    kCase,
    kCoalesce,
  };

  Kind kind = Kind::kFunction;
  /// For a struct, an array or a map, only its kind.
  Type type;
  std::vector<Term> operands;
  ResolvedColumn column;
  /// A scalar.
  arrow::Datum literal;
  Kernel kernel;
  /// Its kernel throws on some values.
  bool can_fail = false;
  bool is_cast = false;
  /// The characters of a CHAR.
  int padded_to = 0;
  /// An interval was given in days or longer units.
  bool counts_days = false;

  [[nodiscard]] bool is_literal() const { return kind == Kind::kLiteral; }

  /// A literal as one row.
  [[nodiscard]] Cells LiteralCells() const { return {.type = type, .array = AsArray(literal, 1)}; }

  /// Those that it reads, each once.
  [[nodiscard]] std::vector<ResolvedColumn> Columns() const;

  /// `batch` has those columns under their own names, each of ArrowTypeOf its type. Throws
  /// Error(kInvalidData) where Spark in ANSI mode fails.
  [[nodiscard]] ArrayPtr Evaluate(const arrow::RecordBatch& batch) const;

  /// For a predicate: the same, with false for null.
  [[nodiscard]] std::shared_ptr<arrow::BooleanArray> Matches(const arrow::RecordBatch& batch) const;
};

/// A column of a batch, or a field within one.
[[nodiscard]] ArrayPtr ColumnOf(const arrow::RecordBatch& batch, const ColumnPath& path);

}  // namespace laketile
