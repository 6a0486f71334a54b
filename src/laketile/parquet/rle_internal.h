#pragma once

#include <cstdint>
#include <span>

#include "laketile/base/buffer_internal.h"

namespace laketile {

/// Appends `values`, each below 2^width, in Parquet's hybrid of runs and bit packing.
void AppendRle(std::span<const uint8_t> values, unsigned width, Buffer<char>& out);
void AppendRle(std::span<const uint32_t> values, unsigned width, Buffer<char>& out);

/// Appends `count` copies of `value` as one run.
void AppendRun(uint32_t value, size_t count, unsigned width, Buffer<char>& out);

/// Seven bits to a byte, the lowest first.
void AppendVarint(uint64_t value, Buffer<char>& out);

}  // namespace laketile
