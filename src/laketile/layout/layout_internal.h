#pragma once

#include <span>
#include <vector>

#include "laketile/layout/curves_internal.h"
#include "laketile/layout/tiles_internal.h"

namespace laketile {

/// Rows drawn from the input in proportion to their bytes.
struct Sample {
  std::vector<KeySample> keys;
  std::vector<Position> positions;
  /// RankedSample::weight for each key; all 1 if empty.
  std::vector<double> weights;

  /// The rows of another sample of the same keys.
  void Append(Sample other);
  [[nodiscard]] std::vector<RankedSample> Ranked(Execution& execution) const;
};

/// A function from a row's keys to its cell. A curve is tiles over one key: the curve's index.
class Layout {
 public:
  Layout(LayoutKind kind, const Sample& sample, const TileCounts& counts, Execution& execution);

  Layout(const Outline& outline, size_t keys) : kind_(LayoutKind::kTiles), tiles_(outline, keys) {}

  [[nodiscard]] const CellPlan& plan() const { return tiles_.plan(); }

  /// Turns a key's values into the bins that Route takes.
  [[nodiscard]] const Binner& binner(size_t key) const {
    return axes_.empty() ? tiles_.binner(key) : axes_[key].binner();
  }

  void Route(std::span<const std::span<const uint32_t>> bins, std::span<const Position> positions,
             std::span<uint32_t> cells) const;

 private:
  /// Also sets `axes_`, for a curve.
  std::vector<RankedSample> RankTileKeys(const Sample& sample, Execution& execution);
  void IndicesOf(std::span<const std::span<const uint32_t>> bins, std::span<Number> indices) const;

  LayoutKind kind_;
  std::vector<CurveAxis> axes_;
  Tiles tiles_;
};

}  // namespace laketile
