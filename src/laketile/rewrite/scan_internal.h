#pragma once

#include "laketile/base/batch_stream_internal.h"
#include "laketile/rewrite/scanner_internal.h"

namespace laketile {

/// The rows of the files that the scanner's filter matches, in their order. Threads share the
/// columns of a large row group, and read small ones ahead. All arguments must outlive it.
[[nodiscard]] BatchStream Scan(Scanner& scanner, std::span<const DataFile> files,
                               Execution& execution);

}  // namespace laketile
