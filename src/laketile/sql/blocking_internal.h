#pragma once

#include "laketile/sql/relation_internal.h"

// The steps of a query that need all of its rows. Acero runs them at once, and their results are
// held in memory. They throw Error(kOutOfMemory) for one that the memory limit has no room for.
namespace laketile::sql {

enum class Fold : uint8_t { kCount, kCountDistinct, kSum, kMin, kMax };

struct Measure {
  Fold fold = Fold::kCount;
  /// Of the result.
  Type type;
};

/// One row for each group, or one in all if there are no keys. The input's last columns are one for
/// each measure, and those before them the keys.
[[nodiscard]] Relation Grouped(const Relation& input, std::span<const Measure> measures,
                               Execution& execution);

struct SortColumn {
  size_t column = 0;
  bool is_descending = false;
  bool has_nulls_first = true;
};

/// In Spark's order. Rows after the first `wanted` may be left out.
[[nodiscard]] Relation Sorted(const Relation& input, std::span<const SortColumn> order,
                              int64_t wanted, Execution& execution);

}  // namespace laketile::sql
