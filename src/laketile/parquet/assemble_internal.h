#pragma once

#include <span>

#include "laketile/base/compute_internal.h"
#include "laketile/parquet/column_internal.h"

namespace laketile {

/// A top-level column as an array of ArrowTypeOf(field), from `rows` rows of each of its leaves.
/// They hold values, not codes.
[[nodiscard]] ArrayPtr Assemble(const Field& field, std::span<const AnyColumn> leaves, size_t rows);

}  // namespace laketile
