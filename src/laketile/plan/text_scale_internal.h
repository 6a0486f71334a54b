#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace laketile {

/// Reads the strings from `low` to `high` as whole numbers in the same order, by the first few
/// bytes in which those two differ.
class TextScale {
 public:
  /// No string has more than `longest` bytes, so that neighbours of that length differ by one.
  TextScale(std::string_view low, std::string_view high, size_t longest)
      : prefix_(low.begin(), std::ranges::mismatch(low, high).in1),
        digits_(std::min(kMostDigits, longest - prefix_.size())) {}

  [[nodiscard]] double NumberOf(std::string_view text) const {
    double number = 0;
    for (size_t i = prefix_.size(); i < prefix_.size() + digits_; ++i)
      number = (number * 256) + (i < text.size() ? static_cast<unsigned char>(text[i]) : 0);
    return number;
  }

  [[nodiscard]] std::string TextOf(double number) const {
    std::string text(prefix_);
    for (size_t i = digits_; i-- > 0;)
      text += static_cast<char>(static_cast<uint64_t>(number) >> (8 * i));
    return text;
  }

 private:
  // As many as a double holds exactly.
  static constexpr size_t kMostDigits = 6;

  std::string_view prefix_;
  size_t digits_;
};

}  // namespace laketile
