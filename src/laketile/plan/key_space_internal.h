#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "laketile/delta/clustering_internal.h"
#include "laketile/plan/file_facts_internal.h"

namespace laketile {

/// A number for each key.
using Widths = std::array<double, kMaxKeys>;

/// The widths of the best `tiles` equal tiles of a box, were its keys independent: the same on
/// every key, as far as the box's `width` and each key's `grain` allow. No cut can narrow a tile
/// below the grain, which is the mean width of one value.
[[nodiscard]] Widths IdealWidths(const Widths& width, const Widths& grain, double tiles);

/// A stretch of a key's ranks, which run from 0 to 1 over all rows. Its width is therefore the
/// share of the equality filters on that key that reach it.
struct Range {
  float low = 1;
  float high = 0;

  [[nodiscard]] double width() const { return std::max(0.0F, high - low); }
};

/// The bounds of a file or a group. It starts empty.
struct KeyBox {
  std::array<Range, kMaxKeys> ranges;

  void Enclose(const KeyBox& other);
  [[nodiscard]] Widths widths() const;
};

/// The columns by which a layout of these keys is judged: those with bounds, a struct's fields in
/// its place, and no more than a layout takes.
[[nodiscard]] std::vector<ResolvedColumn> ScoredColumns(const Snapshot& snapshot,
                                                        std::span<const ResolvedColumn> keys);

/// The ranks of a table's keys, as estimated from the log alone: each file's rows are taken to
/// spread evenly between its bounds. The tighter those are, the better the estimate.
class KeySpace {
 public:
  /// The facts hold the statistics of `columns`, of which there are at most kMaxKeys.
  KeySpace(const Snapshot& snapshot, FactsList files, std::span<const ResolvedColumn> columns);

  [[nodiscard]] size_t keys() const { return axes_.size(); }
  /// Whether any file had bounds for the key.
  [[nodiscard]] bool Knows(size_t key) const { return !axes_[key].probes.empty(); }

  /// A missing bound reaches to the end, and a key that is all null has an empty range.
  [[nodiscard]] KeyBox BoxOf(const FileStats& stats) const;
  /// Of the files that the rows in `box` would be laid out into.
  [[nodiscard]] Widths WidthsOfTiles(const KeyBox& box, double files) const;
  /// The share of all rows that a filter on one key, any one, finds in a file of these widths.
  [[nodiscard]] double MeanOf(const Widths& widths) const;

 private:
  struct Axis {
    /// Sorted, and each stands for as many rows as any other.
    std::vector<Value> probes;
    /// For each probe, and one past the last, how many equal each earlier one, in sum.
    std::vector<double> equal_before = {0};
  };

  [[nodiscard]] Value Shortened(size_t key, const Value& bound) const;
  [[nodiscard]] Axis DrawAxis(FactsList files, size_t key, double probes) const;

  std::vector<Type> types_;
  size_t prefix_length_;
  std::vector<Axis> axes_;
};

}  // namespace laketile
