#include <arrow/result.h>
#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <numeric>
#include <random>
#include <vector>

#include "laketile/base/text_internal.h"

namespace laketile {
namespace {

bool IsAscii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }

char FoldAscii(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replace = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replace, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string FoldCase(std::string_view text) {
  std::string folded(text);
  bool ascii = true;
  for (char& letter : folded) {
    letter = FoldAscii(letter);
    ascii = ascii && IsAscii(letter);
  }
  if (ascii || !IsValidUtf8(text)) return folded;
  static const std::locale kUnicode("C.UTF-8");
  std::wstring wide = arrow::util::UTF8ToWideString(text).ValueOrDie();
  for (wchar_t& letter : wide) letter = std::tolower(letter, kUnicode);
  return arrow::util::WideStringToUTF8(wide).ValueOrDie();
}

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  // A search among thousands of columns is mostly settled here, with no copies.
  // Numbered names differ at their ends.
  const auto fold = [](char letter) { return FoldAscii(letter); };
  if (!a.empty() && !b.empty() && IsAscii(a.back()) && IsAscii(b.back()) &&
      fold(a.back()) != fold(b.back()))
    return false;
  const auto [in_a, in_b] = std::ranges::mismatch(a, b, {}, fold, fold);
  if (in_a == a.end() || in_b == b.end()) return a.size() == b.size();
  return (!IsAscii(*in_a) || !IsAscii(*in_b)) && FoldCase(a) == FoldCase(b);
}

std::string_view Trim(std::string_view text) {
  // Not find_first_not_of, which makes a call for each letter.
  const auto is_space = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
  };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool IsValidUtf8(std::string_view text) {
  arrow::util::InitializeUTF8();  // Fills, once, a table without which the answers are wrong.
  return arrow::util::ValidateUTF8(text);
}

std::string Printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return text;
}

size_t PrefixBytes(std::string_view text, size_t characters) {
  size_t end = 0;
  for (; end < text.size(); ++end) {
    if (!IsUtf8Continuation(text[end]) && characters-- == 0) break;
  }
  return end;
}

std::string Nearest(std::string_view word, std::span<const std::string> choices) {
  constexpr size_t kLongestCompared = 256;
  const std::string folded = FoldCase(word.substr(0, kLongestCompared));
  return *std::ranges::min_element(choices, {}, [&](const std::string& choice) {
    return EditDistance(folded, FoldCase(choice));
  });
}

std::string EncodeUtf8(char32_t character) {
  return arrow::util::WideStringToUTF8({static_cast<wchar_t>(character)}).ValueOrDie();
}

std::string RandomUuid() {
  // Drawn from the system each time: a seeded generator would repeat itself after a fork.
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", random(), random() & 0xFFFFU,
                     random() & 0xFFFU, (random() & 0x3FFFU) | 0x8000U, random() & 0xFFFFU,
                     random());
}

}  // namespace laketile
