#pragma once

#include <optional>
#include <string>

#include "laketile/expr/cells_internal.h"

namespace laketile {

enum class CastMode : uint8_t {
  /// Spark's CAST in ANSI mode, which rounds and cuts but never wraps.
  kSql,
  /// For storing: no value may change, but for a fraction that takes the nearest float.
  kExact,
};

/// Whether values of one type may be tried as another. Neither has children.
[[nodiscard]] bool CanCast(const Type& from, const Type& to, CastMode mode);

/// Empty if the value does not fit. Times are taken to be in UTC.
[[nodiscard]] std::optional<Cell> CastCell(const Type& from, const Cell& cell, const Type& to,
                                           CastMode mode);

/// Throws Error(kInvalidData) with the first value that does not fit. Times that name no zone are
/// in `zone`.
[[nodiscard]] ArrayPtr Cast(const Cells& values, const Type& to, CastMode mode,
                            const std::string& zone);

}  // namespace laketile
