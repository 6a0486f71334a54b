#include <algorithm>

#include "laketile/base/row_mask_internal.h"
#include "laketile/base/vectorize_internal.h"

namespace laketile {

LAKETILE_VECTORIZED size_t RowMask::CountLive(size_t begin, size_t end) const {
  size_t live = end - begin;
  for (size_t base = begin; base < std::min(end, words_.size() * kWordBits); base += kWordBits) {
    live -= std::popcount(Window(base) << (kWordBits - std::min(kWordBits, end - base)));
  }
  return live;
}

LAKETILE_VECTORIZED size_t RowMask::Advance(size_t begin, size_t live_rows) const {
  for (; live_rows > 0 && begin < words_.size() * kWordBits; begin += kWordBits) {
    uint64_t live = ~Window(begin);
    if (const size_t count = std::popcount(live); count < live_rows) {
      live_rows -= count;
      continue;
    }
    for (; live_rows > 1; --live_rows) live &= live - 1;
    return begin + std::countr_zero(live) + 1;
  }
  return begin + live_rows;
}

RowMask RowMask::With(const RowMask& other) const {
  RowMask both = *this;
  for (size_t word = 0; word < other.words_.size(); ++word) both.words_[word] |= other.words_[word];
  return both;
}

RowMask RowMask::Inverse() const {
  RowMask inverse = *this;
  for (uint64_t& word : inverse.words_) word = ~word;
  return inverse;
}

}  // namespace laketile
