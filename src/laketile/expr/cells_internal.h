#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "laketile/base/compute_internal.h"
#include "laketile/delta/value_internal.h"

namespace laketile {

// Where no kernel of Arrow's does as Spark does, values are taken one at a time.

/// One value that is not null, in the member that its type uses.
struct Cell {
  /// A boolean, an integer, a date, a time, or a decimal without its point.
  Int128 whole = 0;
  double real = 0;
  std::string_view text;
};

/// Values of a type that has no children, in an array of ArrowTypeOf(type).
struct Cells {
  Type type;
  ArrayPtr array;

  /// The row is not null.
  [[nodiscard]] Cell operator[](int64_t row) const;
  [[nodiscard]] std::optional<Value> ValueAt(int64_t row) const;
};

/// Gives the result for one cell of each input. Its text may lie in `scratch`.
using CellFunction = std::function<Cell(std::span<const Cell> inputs, std::string& scratch)>;

/// The result is null wherever an input is. There is at least one input.
[[nodiscard]] ArrayPtr MapCells(std::span<const Cells> inputs, const Type& result,
                                const CellFunction& function);

/// As CAST(... AS STRING) gives it in UTC.
[[nodiscard]] std::string FormatCell(const Type& type, const Cell& cell);

/// For a message: in quotes if it is text, and cut short.
[[nodiscard]] std::string ShowCell(const Type& type, const Cell& cell);

}  // namespace laketile
