#pragma once

#include <span>
#include <vector>

#include "laketile/parquet/chunk_encoder_internal.h"

namespace laketile {

/// Encodes a row group, one chunk for each leaf, with its rows sorted for long runs and few bytes.
/// If that comes to no fewer bytes than the order that they have, they keep it.
[[nodiscard]] std::vector<EncodedChunk> EncodeVOrdered(std::span<const Leaf> leaves,
                                                       std::span<const AnyChunk> chunks,
                                                       std::span<const size_t> cell_rows,
                                                       Codec codec, Execution& execution);

}  // namespace laketile
