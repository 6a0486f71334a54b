#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace laketile {

/// Which of a file's rows are deleted, by their positions in it. Rows past its end are not.
class RowMask {
 public:
  RowMask() = default;
  explicit RowMask(size_t rows) : words_((rows + kWordBits - 1) / kWordBits) {}

  /// True if it was made for no rows, and so deletes none.
  [[nodiscard]] bool empty() const { return words_.empty(); }

  void Delete(size_t position) {
    words_[position / kWordBits] |= uint64_t{1} << (position % kWordBits);
  }

  /// Also without the rows that `other` deletes, which is for as many rows or for none.
  [[nodiscard]] RowMask With(const RowMask& other) const;
  /// Deletes the rows that this one leaves.
  [[nodiscard]] RowMask Inverse() const;

  template <class Visitor>
  void ForEachDeleted(Visitor visit) const {
    for (size_t word = 0; word < words_.size(); ++word) {
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
        visit((word * kWordBits) + std::countr_zero(bits));
    }
  }

  [[nodiscard]] size_t CountLive(size_t begin, size_t end) const;

  /// The position after the first `live_rows` live rows from `begin` on.
  [[nodiscard]] size_t Advance(size_t begin, size_t live_rows) const;

  /// Calls visit(first, count) for each run of live rows in [begin, end), in order.
  template <class Visitor>
  void ForEachLiveRun(size_t begin, size_t end, Visitor visit) const {
    for (size_t base = begin; base < end; base += kWordBits) {
      // Each turn passes a whole run of deleted rows, by the carry of adding its lowest bit.
      for (uint64_t bits = Window(base); bits != 0;) {
        const size_t deleted = base + std::countr_zero(bits);
        if (deleted >= end) break;
        if (deleted > begin) visit(begin, deleted - begin);
        const uint64_t carried = bits + (bits & -bits);
        begin = base + std::countr_zero(carried);
        bits &= carried;
      }
    }
    if (end > begin) visit(begin, end - begin);
  }

 private:
  static constexpr size_t kWordBits = 64;

  /// The bits of the 64 rows from `position` on.
  [[nodiscard]] uint64_t Window(size_t position) const {
    const auto word = [&](size_t index) { return index < words_.size() ? words_[index] : 0; };
    const size_t shift = position % kWordBits;
    const uint64_t low = word(position / kWordBits) >> shift;
    return shift == 0 ? low : low | (word((position / kWordBits) + 1) << (kWordBits - shift));
  }

  std::vector<uint64_t> words_;
};

}  // namespace laketile
