#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace laketile {

/// Lower case, beyond ASCII too: Delta matches column names without regard to case.
[[nodiscard]] std::string FoldCase(std::string_view text);

[[nodiscard]] bool EqualsIgnoreCase(std::string_view a, std::string_view b);

[[nodiscard]] std::string_view Trim(std::string_view text);

[[nodiscard]] bool IsValidUtf8(std::string_view text);

/// With spaces for control characters, so that it stays on one line and cannot steer a terminal.
[[nodiscard]] std::string Printable(std::string text);

[[nodiscard]] constexpr bool IsUtf8Continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// The length in bytes of the first `characters` code points.
[[nodiscard]] size_t PrefixBytes(std::string_view text, size_t characters);

/// The choice that takes the fewest edits to reach from `word`. `choices` is not empty.
[[nodiscard]] std::string Nearest(std::string_view word, std::span<const std::string> choices);

[[nodiscard]] std::string EncodeUtf8(char32_t character);

[[nodiscard]] std::string RandomUuid();

/// Empty unless all of `text` is one number that fits.
template <class Number>
[[nodiscard]] std::optional<Number> ParseNumber(std::string_view text) {
  Number number{};
  const char* end = std::to_address(text.end());
  const auto [stop, problem] = std::from_chars(std::to_address(text.begin()), end, number);
  if (problem != std::errc{} || stop != end) return std::nullopt;
  return number;
}

}  // namespace laketile
