#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"

namespace laketile {

struct VOrderFileResult {
  std::string input;
  std::string output;
  int64_t rows = 0;
  int64_t input_bytes = 0;
  int64_t output_bytes = 0;
  std::vector<std::string> warnings;
};

/// Copies any Parquet file to a new one, V-Ordered, with its schema and its footer's keys as they
/// are. Throws Error, also if `output` exists.
VOrderFileResult VOrderFile(const std::string& input, const std::string& output,
                            const RunOptions& run = {});

}  // namespace laketile
