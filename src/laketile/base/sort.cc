#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "laketile/base/sort_internal.h"

namespace laketile {
namespace {

struct Entry {
  uint64_t key;
  uint32_t index;
};

// Over only the bits in which the keys differ.
template <unsigned kDigitBits>
void RadixSort(std::span<Entry> entries, Entry* spare) {
  constexpr uint64_t kDigitMask = (1U << kDigitBits) - 1;
  uint64_t differing = 0;
  for (const Entry& entry : entries) differing |= entry.key ^ entries[0].key;
  std::span<Entry> from = entries;
  std::span<Entry> to(spare, entries.size());
  while (differing != 0) {
    const auto shift = static_cast<unsigned>(std::countr_zero(differing));
    std::array<uint32_t, kDigitMask + 1> next{};
    for (const Entry& entry : from) ++next[(entry.key >> shift) & kDigitMask];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const Entry& entry : from) to[next[(entry.key >> shift) & kDigitMask]++] = entry;
    std::swap(from, to);
    differing &= ~(kDigitMask << shift);
  }
  if (from.data() != entries.data()) std::ranges::copy(from, entries.begin());
}

void InsertionSort(std::span<Entry> entries) {
  for (size_t i = 1; i < entries.size(); ++i) {
    const Entry entry = entries[i];
    size_t place = i;
    for (; place > 0 && entries[place - 1].key > entry.key; --place)
      entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

// All three are stable.
void SortByKey(std::span<Entry> entries, Entry* spare) {
  if (entries.size() <= 64) return InsertionSort(entries);
  return entries.size() <= 4096 ? RadixSort<8>(entries, spare) : RadixSort<11>(entries, spare);
}

constexpr size_t kStepBytes = 7;

// Seven bytes from `offset` on, then how many of them there are, or 8 if more follow.
uint64_t StepKey(std::string_view text, size_t offset) {
  const std::string_view rest = text.substr(offset);
  uint64_t bytes = 0;
  if (rest.size() > kStepBytes) {
    std::memcpy(&bytes, rest.data(), sizeof(bytes));
  } else {
    // By its two ends, which may overlap, since a copy of any length is a call.
    const size_t size = rest.size();
    if (size >= sizeof(uint32_t)) {
      std::array<uint32_t, 2> ends{};
      std::memcpy(ends.data(), rest.data(), sizeof(uint32_t));
      std::memcpy(&ends[1], &rest[size - sizeof(uint32_t)], sizeof(uint32_t));
      bytes = ends[0] | (uint64_t{ends[1]} << (8 * (size - sizeof(uint32_t))));
    }
    for (size_t i = 0; size < sizeof(uint32_t) && i < size; ++i)
      bytes |= uint64_t{static_cast<unsigned char>(rest[i])} << (8 * i);
  }
  return (std::byteswap(bytes) & ~uint64_t{0xFF}) | std::min(rest.size(), kStepBytes + 1);
}

Buffer<uint32_t> Indices(const Buffer<Entry>& entries) {
  Buffer<uint32_t> order(entries.size());
  std::ranges::transform(entries, order.begin(), &Entry::index);
  return order;
}

}  // namespace

Buffer<uint32_t> SortedOrder(std::span<const int64_t> values) {
  Buffer<Entry> entries(values.size());
  Buffer<Entry> spare(values.size());
  const auto lowest = static_cast<uint64_t>(values.empty() ? 0 : std::ranges::min(values));
  for (uint32_t i = 0; i < values.size(); ++i) {
    entries[i] = {.key = static_cast<uint64_t>(values[i]) - lowest, .index = i};
  }
  SortByKey(entries, spare.data());
  return Indices(entries);
}

Buffer<uint32_t> SortedOrder(std::span<const std::string_view> values) {
  Buffer<Entry> entries(values.size());
  Buffer<Entry> spare(values.size());
  for (uint32_t i = 0; i < values.size(); ++i) entries[i].index = i;
  // Runs that agree in their first `offset` bytes, and have more.
  std::vector<std::span<Entry>> ties = {entries};
  Buffer<Entry*> tied;
  for (size_t offset = 0; !ties.empty(); offset += kStepBytes) {
    // All keys in one loop, so that the cache misses overlap.
    constexpr size_t kAhead = 8;
    tied.Clear();
    for (const std::span<Entry> run : ties) {
      Entry** first = tied.Extend(run.size());
      std::iota(first, tied.end(), run.data());
    }
    for (size_t i = 0; i < tied.size(); ++i) {
      if (i + (2 * kAhead) < tied.size()) {
        __builtin_prefetch(&values[tied[i + (2 * kAhead)]->index]);
        __builtin_prefetch(values[tied[i + kAhead]->index].data() + offset);
      }
      tied[i]->key = StepKey(values[tied[i]->index], offset);
    }
    for (std::span<Entry> run : std::exchange(ties, {})) {
      SortByKey(run, spare.data());
      while (!run.empty()) {
        const uint64_t key = run[0].key;
        size_t equal = 1;
        while (equal < run.size() && run[equal].key == key) ++equal;
        if (equal > 1 && (key & 0xFFU) > kStepBytes) ties.push_back(run.first(equal));
        run = run.subspan(equal);
      }
    }
  }
  return Indices(entries);
}

}  // namespace laketile
