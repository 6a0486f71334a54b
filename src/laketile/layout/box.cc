#include <algorithm>
#include <cmath>

#include "laketile/layout/box_internal.h"

namespace laketile {

void Box::Add(std::span<const RankedSample> keys, const std::array<Rank, kMaxKeys>& ranks) {
  ++points;
  for (size_t key = 0; key < keys.size(); ++key) {
    const Rank rank = ranks[key];
    low[key] = std::min(low[key], rank);
    high[key] = std::max(high[key], rank);
    const double own_width = keys[key].rows_below[rank + 1] - keys[key].rows_below[rank];
    grain[key] += own_width;
    coarsest[key] = std::max(coarsest[key], own_width);
  }
}

void Box::Finish(std::span<const RankedSample> keys) {
  for (size_t key = 0; key < keys.size() && points > 0; ++key) {
    const RankedSample& sample = keys[key];
    width[key] = sample.weight * (sample.rows_below[high[key] + 1] - sample.rows_below[low[key]]);
    grain[key] *= sample.weight / points;
    coarsest[key] *= sample.weight;
  }
}

}  // namespace laketile
