#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace laketile {

/// The files of a table as boxes in the space of its keys' ranks, which run from 0 to 1.
struct KeyMap {
  struct Axis {
    std::string column;
    /// The values at its ends, as the log spells them.
    std::string min;
    std::string max;
    /// The share of rows that an equality filter on it cannot skip.
    std::optional<double> scan_share;
  };
  struct Box {
    /// One of each for each axis.
    std::vector<float> lows;
    std::vector<float> highs;
    bool is_clustered = false;
  };

  /// The clustering keys or, if `has_keys` is false, the first columns that have bounds.
  std::vector<Axis> axes;
  bool has_keys = false;
  /// Of the partition with the most files, and of no more of them than a picture can show.
  std::vector<Box> boxes;
  int64_t files_in_partition = 0;
  int64_t partitions = 0;
};

}  // namespace laketile
