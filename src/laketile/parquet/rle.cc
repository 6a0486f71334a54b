#include <algorithm>
#include <array>
#include <utility>

#include "laketile/base/vectorize_internal.h"
#include "laketile/parquet/rle_internal.h"

namespace laketile {
namespace {

constexpr size_t kGroup = 8;
constexpr size_t kMostPacked = 480;

// With the width known, every shift is a constant. It writes up to seven bytes too many.
template <unsigned kWidth, class T>
void PackGroups(const T* values, size_t groups, char* out) {
  for (size_t group = 0; group < groups; ++group, values += kGroup, out += kWidth) {
    std::array<uint64_t, (kWidth + 7) / 8> words{};
#pragma GCC unroll 8
    for (unsigned i = 0; i < kGroup; ++i) {
      const unsigned bit = i * kWidth;
      words[bit / 64] |= uint64_t{values[i]} << (bit % 64);
      if ((bit % 64) + kWidth > 64)
        words[(bit / 64) + 1] |= uint64_t{values[i]} >> (64 - (bit % 64));
    }
    std::memcpy(out, words.data(), sizeof(words));
  }
}

template <class T>
void AppendPacked(std::span<const T> values, unsigned width, Buffer<char>& out) {
  static constexpr auto kPackers =
      []<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...>) {
        return std::array{&PackGroups<kIndex + 1, T>...};
      }(std::make_integer_sequence<unsigned, 8 * sizeof(T)>());
  // DuckDB takes the rest of a run bit by bit once one of its vectors ends in the middle of a byte.
  for (; values.size() > kMostPacked; values = values.subspan(kMostPacked)) {
    AppendVarint((2 * kMostPacked / kGroup) + 1, out);
    kPackers[width - 1](values.data(), kMostPacked / kGroup,
                        out.Extend(kMostPacked / kGroup * width));
  }
  if (values.empty()) return;
  const size_t whole = values.size() / kGroup;
  const std::span<const T> rest = values.subspan(whole * kGroup);
  AppendVarint((2 * (whole + (rest.empty() ? 0 : 1))) + 1, out);
  kPackers[width - 1](values.data(), whole, out.Extend(whole * width));
  if (rest.empty()) return;
  std::array<T, kGroup> last{};
  std::ranges::copy(rest, last.begin());
  kPackers[width - 1](last.data(), 1, out.Extend(width));
}

// Where the first kLength equal values start that follow whole groups; the size if nowhere.
template <size_t kLength, class T>
LAKETILE_VECTORIZED size_t FindRun(std::span<const T> values) {
  for (size_t start = 0; start + kLength <= values.size(); start += kGroup) {
    // A glance at a few, in one branch that noise rarely takes.
    const T* group = &values[start];
    const T first = group[0];
    if (((group[kLength - 1] ^ first) | (group[kLength / 2] ^ first) | (group[1] ^ first) |
         (group[3] ^ first) | (group[kLength - 2] ^ first) | (group[2] ^ first)) != 0) {
      continue;
    }
    T differences = 0;
    for (size_t i = 0; i < kLength; ++i) differences |= group[i] ^ first;
    if (differences == 0) return start;
  }
  return values.size();
}

template <class T>
void Append(std::span<const T> values, unsigned width, Buffer<char>& out) {
  while (!values.empty()) {
    // A run costs about three bytes, which narrow values need a longer run to earn.
    const size_t start = width <= 2 ? FindRun<4 * kGroup>(values) : FindRun<kGroup>(values);
    AppendPacked(values.first(start), width, out);
    values = values.subspan(start);
    if (values.empty()) break;
    const size_t length =
        std::ranges::find_if(values, [&](T value) { return value != values[0]; }) - values.begin();
    AppendRun(values[0], length, width, out);
    values = values.subspan(length);
  }
}

}  // namespace

void AppendRle(std::span<const uint8_t> values, unsigned width, Buffer<char>& out) {
  Append(values, width, out);
}

void AppendRle(std::span<const uint32_t> values, unsigned width, Buffer<char>& out) {
  Append(values, width, out);
}

void AppendRun(uint32_t value, size_t count, unsigned width, Buffer<char>& out) {
  AppendVarint(2 * count, out);
  std::memcpy(out.Extend((width + 7) / 8), &value, sizeof(value));
}

void AppendVarint(uint64_t value, Buffer<char>& out) {
  for (; value >= 0x80; value >>= 7U) *out.Extend(1) = static_cast<char>(value | 0x80U);
  *out.Extend(1) = static_cast<char>(value);
}

}  // namespace laketile
