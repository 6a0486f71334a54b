#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "laketile/base/buffer_internal.h"
#include "laketile/delta/value_internal.h"

namespace laketile {

/// Numbers distinct values in the order in which they are first seen. It does not own text, which
/// must lie in Buffers.
template <class T>
class ValueSet {
 public:
  static constexpr uint32_t kAbsent = ~0U;

  [[nodiscard]] const Buffer<T>& values() const { return values_; }
  [[nodiscard]] size_t size() const { return values_.size(); }

  [[nodiscard]] uint32_t Find(T value) const {
    return slots_.empty() ? kAbsent : slots_[Probe(KeyOf<kAnyLength>(value), value)].code;
  }

  uint32_t Insert(T value) {
    Reserve(size() + 1);
    const Slot key = KeyOf<kAnyLength>(value);
    Slot& slot = slots_[Probe(key, value)];
    return slot.code != kAbsent ? slot.code : Fill(slot, key, value);
  }

  void InsertAll(std::span<const T> values, uint32_t* codes) {
    for (size_t begin = 0; begin < values.size(); begin += kBlock) {
      const std::span<const T> block =
          values.subspan(begin, std::min(kBlock, values.size() - begin));
      Reserve(size() + block.size());
      size_t longest = 0;  // NOLINT(misc-const-correctness): for Text, it grows.
      if constexpr (std::is_same_v<T, Text>) {
        for (const Text& text : block) longest = std::max(longest, text.size());
      }
      if (longest <= kWord) {
        InsertBlock<kWord>(block, codes + begin);
      } else if (longest <= 2 * kWord) {
        InsertBlock<2 * kWord>(block, codes + begin);
      } else {
        InsertBlock<kAnyLength>(block, codes + begin);
      }
    }
  }

  void Reserve(size_t count) {
    // While it fits the cache, a sparse table is the faster.
    const size_t slots = std::max(2 * count, std::min(4 * count, kCachedSlots));
    if (slots > slots_.size()) Grow(std::bit_ceil(std::max<size_t>(slots, 64)));
  }

 private:
  static constexpr size_t kBlock = 128;
  static constexpr size_t kCachedSlots = 16 * 1024L;
  static constexpr size_t kWord = sizeof(uint64_t);
  static constexpr size_t kHead = 4 * kWord;
  static constexpr size_t kAnyLength = ~size_t{0};

  // A number, or text of up to a word, is told by its slot alone.
  struct Slot {
    /// The value itself if it fits, and else its hash.
    uint64_t word;
    /// The high bits of its hash, and in the lowest four its length as far as they can count.
    uint32_t tag;
    uint32_t code;
  };

  // Both halves of the product, since a float's bits differ at the top and an id's at the bottom.
  static uint64_t Mix(uint64_t one, uint64_t other) {
    __extension__ const auto product =
        static_cast<unsigned __int128>(one ^ 0xA0761D6478BD642FU) * (other ^ 0xE7037ED1A0B428DBU);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
  }

  static uint64_t Load(const void* bytes, size_t at) {
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(bytes) + at, kWord);
    return word;
  }

  // One of its first four words, with zeros past its end. It takes no branch on the length.
  template <size_t kLongest>
  static uint64_t WordOf(Text text, size_t index) {
    constexpr uint64_t kAll = ~uint64_t{0};
    static constexpr std::array<uint64_t, 8> kMasks = {kAll, kAll, kAll, kAll};
    if (index * kWord >= kLongest) return 0;
    const size_t size = kLongest <= kHead ? text.size() : std::min(text.size(), kHead);
    return Load(text.data(), index * kWord) & Load(kMasks.data(), kHead - size + (index * kWord));
  }

  static uint32_t TagOf(uint64_t hash, size_t length) {
    return static_cast<uint32_t>(((hash >> 32U) & ~0xFU) | std::min<size_t>(length, 0xF));
  }

  template <size_t kLongest>
  static Slot KeyOf(Number value) {
    return {.word = static_cast<uint64_t>(value), .tag = TagOf(Mix(value, 0), 0), .code = kAbsent};
  }

  template <size_t kLongest>
  static Slot KeyOf(Text text) {
    const auto hash_of = [](Text part, uint64_t seed) {
      return Mix(WordOf<kLongest>(part, 0), WordOf<kLongest>(part, 1) + seed) +
             Mix(WordOf<kLongest>(part, 2), WordOf<kLongest>(part, 3));
    };
    uint64_t hash = hash_of(text, 0);
    for (size_t at = kHead; kLongest > kHead && at < text.size(); at += kHead)
      hash = hash_of(text.substr(at), hash);
    const uint64_t is_hashed = kLongest > kWord && text.size() > kWord ? ~uint64_t{0} : 0;
    return {.word = (hash & is_hashed) | (WordOf<kLongest>(text, 0) & ~is_hashed),
            .tag = TagOf(hash, text.size()),
            .code = kAbsent};
  }

  // In stages, so that the cache misses of each overlap.
  template <size_t kLongest>
  void InsertBlock(std::span<const T> block, uint32_t* __restrict codes) {
    Slot* const slots = slots_.data();
    const size_t mask = slots_.size() - 1;
    const unsigned shift = shift_;
    const bool is_large = slots_.size() > kCachedSlots;
    std::array<Slot, kBlock> keys;  // NOLINT(*-member-init): filled before each use.
    for (size_t i = 0; i < block.size(); ++i) {
      keys[i] = KeyOf<kLongest>(block[i]);
      if (is_large) __builtin_prefetch(&slots[keys[i].tag >> shift]);
    }
    for (size_t i = 0; i < block.size(); ++i) {
      size_t at = keys[i].tag >> shift;
      while (!Agree(slots[at], keys[i]) && slots[at].code != kAbsent) at = (at + 1) & mask;
      codes[i] = slots[at].code != kAbsent ? slots[at].code : Fill(slots[at], keys[i], block[i]);
      if (kLongest > kWord && is_large) __builtin_prefetch(&values_[codes[i]]);
    }
    // Texts whose hashes agree are all but always the same.
    if constexpr (kLongest > kWord && std::is_same_v<T, Text>) {
      for (size_t i = 0; is_large && i < block.size(); ++i)
        __builtin_prefetch(values_[codes[i]].data());
      for (size_t i = 0; i < block.size(); ++i) {
        if (!AreEqual<kLongest>(block[i], values_[codes[i]])) codes[i] = Insert(block[i]);
      }
    }
  }

  static bool Agree(const Slot& one, const Slot& other) {
    return ((one.word ^ other.word) | (one.tag ^ other.tag)) == 0;
  }

  template <size_t kLongest>
  static bool AreEqual(Text text, Text known) {
    if (text.size() != known.size() || text.size() > kHead) return text == known;
    uint64_t differences = 0;
    for (size_t i = 0; i < kHead / kWord; ++i)
      // NOLINTNEXTLINE(*-stringview-data-usage): it may be read past its end.
      differences |= WordOf<kLongest>(text, i) ^ WordOf<kLongest>({known.data(), text.size()}, i);
    return differences == 0;
  }

  uint32_t Fill(Slot& slot, const Slot& key, T value) {
    slot = {.word = key.word, .tag = key.tag, .code = static_cast<uint32_t>(size())};
    *values_.Extend(1) = value;
    return slot.code;
  }

  [[nodiscard]] size_t Probe(const Slot& key, T value) const {
    for (size_t at = key.tag >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.code == kAbsent || (Agree(slot, key) && values_[slot.code] == value)) return at;
    }
  }

  void Grow(size_t slots) {
    Buffer<Slot> old(slots, Slot{.code = kAbsent});
    std::swap(old, slots_);
    shift_ = 32 - std::countr_zero(slots);
    // Slots lie in the order of their tags, so this fills the new table from front to back.
    for (const Slot& slot : old) {
      if (slot.code == kAbsent) continue;
      size_t at = slot.tag >> shift_;
      while (slots_[at].code != kAbsent) at = (at + 1) & (slots - 1);
      slots_[at] = slot;
    }
  }

  Buffer<T> values_;
  Buffer<Slot> slots_;
  unsigned shift_ = 0;
};

}  // namespace laketile
