#pragma once

#include "laketile/delta/schema.h"
#include "laketile/expr/tokens_internal.h"

namespace laketile {

/// Takes a type of Spark SQL from the front, as a field with no name. A CHAR or a VARCHAR is a
/// string whose `spelling` says so.
[[nodiscard]] Field ParseType(Tokens& tokens);

/// Reads "id BIGINT NOT NULL, day DATE GENERATED ALWAYS AS (date(at)) COMMENT 'text'" as a schema.
/// Throws Error(kInvalidOption) with the place.
[[nodiscard]] Field ParseColumns(std::string_view text);

/// The same, from the front.
[[nodiscard]] Field ParseColumns(Tokens& tokens);

/// What a string's declared type asks of its values.
struct CharLimit {
  /// 0 for no limit.
  int characters = 0;
  /// A CHAR reads as padded with spaces to that many.
  bool is_padded = false;
};

[[nodiscard]] CharLimit CharLimitOf(const Field& field);

/// The field with the CHAR and VARCHAR types that its metadata declares in the `spelling` of its
/// strings, at any depth.
[[nodiscard]] Field WithCharTypes(Field field);

}  // namespace laketile
