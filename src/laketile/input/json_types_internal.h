#pragma once

#include <optional>
#include <string_view>

#include "laketile/base/compute_internal.h"
#include "laketile/delta/schema.h"

// Where the types that Arrow finds in JSON would change a value. `known` is what the table has in
// that place, or null.

namespace laketile {

/// Arrow makes a timestamp of a string that looks like one, and a double of a fraction, neither of
/// which gives the text back. Returns the parts of what it found that need another type, in that.
[[nodiscard]] std::optional<Field> AsWritten(const Field& found, const Field* known);

/// `whole`, with the types of `parts`.
[[nodiscard]] Field WithTypes(const Field& parts, Field whole);

/// Arrow makes a double of a whole number that is very long or lies among fractions. Throws Error
/// if that has changed one of `lines` in a new column of `rows`.
void CheckNoneRounded(std::string_view lines, const arrow::RecordBatch& rows, const Field* known);

}  // namespace laketile
