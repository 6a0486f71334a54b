#include <algorithm>
#include <bit>
#include <numeric>

#include "laketile/base/vectorize_internal.h"
#include "laketile/parquet/number_grid_internal.h"
#include "laketile/parquet/plain_internal.h"

namespace laketile {
namespace {

constexpr uint64_t kMostPlacesPerValue = 64;
constexpr uint32_t kWordBits = 64;

// Divides by multiplying (Granlund and Montgomery, 1994): exact for a multiple of the step, and
// above every such quotient for anything else. Returns whether all are within `last_place`.
LAKETILE_VECTORIZED bool Place(std::span<const Number> values, NumberGrid& grid) {
  const Number first = grid.first;
  uint32_t* places = grid.places.data();
  if (grid.step == 1) {
    for (size_t i = 0; i < values.size(); ++i)
      places[i] = static_cast<uint32_t>(Distance(first, values[i]));
    return true;
  }
  const int twos = std::countr_zero(grid.step);
  const uint64_t odd = grid.step >> static_cast<unsigned>(twos);
  uint64_t inverse = odd;
  while (odd * inverse != 1) inverse *= 2 - (odd * inverse);
  uint64_t largest = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t place = std::rotr(Distance(first, values[i]) * inverse, twos);
    largest = std::max(largest, place);
    places[i] = static_cast<uint32_t>(place);
  }
  return largest <= grid.last_place;
}

// Returns how many places are taken, and writes how many lie before each word.
LAKETILE_VECTORIZED uint32_t Mark(std::span<const uint32_t> places, std::span<uint64_t> taken,
                                  uint32_t* before) {
  for (const uint32_t place : places)
    taken[place / kWordBits] |= uint64_t{1} << (place % kWordBits);
  uint32_t count = 0;
  for (size_t word = 0; word < taken.size(); ++word) {
    before[word] = count;
    count += std::popcount(taken[word]);
  }
  return count;
}

// Each value writes its own entry, which costs less than the branches of a walk over the bits.
LAKETILE_VECTORIZED void Rank(NumberGrid& grid, const uint64_t* taken, const uint32_t* before,
                              Number* entries) {
  const auto first = static_cast<uint64_t>(grid.first);
  const uint64_t step = grid.step;
  for (uint32_t& place : grid.places) {
    const uint64_t lower = (uint64_t{1} << (place % kWordBits)) - 1;
    const uint32_t rank =
        before[place / kWordBits] + std::popcount(taken[place / kWordBits] & lower);
    entries[rank] = static_cast<Number>(first + (place * step));
    place = rank;
  }
}

Buffer<Number> CompactByTable(NumberGrid& grid) {
  Buffer<uint32_t> ranks(grid.last_place + 1, 0);
  for (const uint32_t place : grid.places) ranks[place] = 1;
  Buffer<Number> entries(ranks.size());
  uint32_t count = 0;
  for (uint32_t place = 0; place < ranks.size(); ++place) {
    entries[count] = static_cast<Number>(static_cast<uint64_t>(grid.first) + (place * grid.step));
    count += std::exchange(ranks[place], count);
  }
  entries.Resize(count);
  if (count < ranks.size()) Gather(ranks.data(), grid.places, grid.places.data());
  return entries;
}

}  // namespace

std::optional<NumberGrid> NumberGrid::Fit(std::span<const Number> values) {
  constexpr size_t kGlance = 64;
  const auto [min, max] = MinMax(values);
  const uint64_t range = Distance(min, max);
  uint64_t step = std::max<uint64_t>(range, 1);
  for (size_t i = 0; i < values.size() && step > 1; i += 1 + (values.size() / kGlance))
    step = std::gcd(step, Distance(min, values[i]));
  if (range / step >= std::min<uint64_t>(kMostPlacesPerValue * values.size(), INT32_MAX))
    return std::nullopt;
  NumberGrid grid{.first = min,
                  .step = step,
                  .last_place = static_cast<uint32_t>(range / step),
                  .places = Buffer<uint32_t>(values.size())};
  if (!Place(values, grid)) return std::nullopt;
  return grid;
}

std::optional<Buffer<Number>> NumberGrid::Compact(size_t most) {
  // A table that stays in the cache takes fewer steps for each value than a bitmap does.
  constexpr size_t kMostTablePlaces = 128 * 1024L;
  if (last_place < std::min({kMostTablePlaces, places.size() / 4, most}))
    return CompactByTable(*this);
  Buffer<uint64_t> taken((last_place / kWordBits) + 1, 0);
  Buffer<uint32_t> before(taken.size());
  const uint32_t count = Mark(places, taken, before.data());
  if (count > most) return std::nullopt;
  Buffer<Number> entries(count);
  Rank(*this, taken.data(), before.data(), entries.data());
  return entries;
}

}  // namespace laketile
