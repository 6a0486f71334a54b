#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace laketile {

/// Bytes past the end of every Buffer that may be read and overwritten, so that kernels can move
/// short values in one fixed-size step.
inline constexpr size_t kBufferPadding = 64;

/// Recycles large blocks, since fresh pages cost more than the work done in them.
[[nodiscard]] void* AllocateBlock(size_t bytes);
void FreeBlock(void* block, size_t bytes);

/// Returns free blocks to the system, for when memory is short and the next work needs other sizes.
void ReleaseFreeBlocks();

/// A padded vector of plain values that does not initialise them.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(size_t size) { Resize(size); }
  Buffer(size_t size, T value) { std::fill_n(Extend(size), size, value); }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (data_ != nullptr)
      FreeBlock(static_cast<void*>(data_), (capacity_ * sizeof(T)) + kBufferPadding);
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }

  [[nodiscard]] std::span<const T> Slice(size_t begin, size_t end) const {
    return {data_ + begin, end - begin};
  }

  void Reserve(size_t capacity) {
    if (capacity <= capacity_ && data_ != nullptr) return;
    Buffer larger;
    larger.data_ = static_cast<T*>(AllocateBlock((capacity * sizeof(T)) + kBufferPadding));
    larger.capacity_ = capacity;
    larger.size_ = size_;
    std::copy_n(data_, size_, larger.data_);
    *this = std::move(larger);
  }

  void Resize(size_t size) {
    if (size > capacity_ || data_ == nullptr) Reserve(std::max(size, 2 * capacity_));
    size_ = size;
  }

  /// Grows by `count` values and returns the first of them.
  T* Extend(size_t count) {
    Resize(size_ + count);
    return end() - count;
  }

  void Append(std::span<const T> values) { std::ranges::copy(values, Extend(values.size())); }
  void Clear() { size_ = 0; }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

/// out[i] = source[indices[i]]. `out` may be `indices` itself.
template <class T>
void Gather(const T* source, std::span<const uint32_t> indices, T* out) {
  const size_t count = indices.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) out[i] = source[indices[i]];
}

/// Returns the end of the copy. Both sides must lie in Buffers, for the sake of their padding.
inline char* CopyPadded(std::string_view text, char* out) {
  if (text.size() <= kBufferPadding) {
    std::memcpy(out, text.data(), kBufferPadding);
  } else {
    std::memcpy(out, text.data(), text.size());
  }
  return out + text.size();
}

}  // namespace laketile
