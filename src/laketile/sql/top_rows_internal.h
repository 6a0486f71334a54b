#pragma once

#include <cstdint>
#include <memory>

#include "laketile/expr/binder_internal.h"
#include "laketile/sql/blocking_internal.h"

namespace laketile::sql {

/// A query that keeps only its first rows.
struct TopRows {
  /// What they are sorted by first.
  Term key;
  SortColumn order;
  int64_t rows = 0;
  /// Nothing else is sorted by, so any row with the last key will do.
  bool takes_any_tie = false;
};

/// Where it can be had cheaply, adds to `where`, which may be null, a bound on the key that all
/// those rows meet, and leaves in `input` only the files that are needed. The bound comes from rows
/// that the table really has, in the files whose statistics promise the most.
void Bound(const TopRows& top, const Binder& binder, Relation& input,
           std::shared_ptr<const Term>& where);

}  // namespace laketile::sql
