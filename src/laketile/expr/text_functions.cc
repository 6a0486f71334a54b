#include <arrow/compute/api_scalar.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "laketile/base/text_internal.h"
#include "laketile/expr/call_internal.h"

namespace laketile {
namespace {

namespace compute = arrow::compute;
using enum TypeKind;
using Inputs = std::span<const Cell>;

constexpr Type kText = {.kind = kString};

Term Replace(const char* function, Term text, const std::string& from, const std::string& to) {
  return Apply(function, kText, Operands(std::move(text)),
               std::make_shared<compute::ReplaceSubstringOptions>(from, to));
}

// Arrow maps letter to letter, where Java looks at the word, and makes two of some.
Term BindLower(Call& call) {
  Term text = Replace("replace_substring", call.Take(0, kString), "İ", "i\u0307");
  text = Replace("replace_substring_regex", std::move(text),
                 R"(([\p{Lu}\p{Ll}])Σ([^\p{Lu}\p{Ll}]|$))", R"(\1ς\2)");
  return Apply("utf8_lower", kText, Operands(std::move(text)));
}

Term BindUpper(Call& call) {
  const auto upper = [](const std::vector<arrow::Datum>& values, int64_t rows) {
    const compute::MatchSubstringOptions rare(
        R"([ŉǰΐΰև\x{1E96}-\x{1E9A}\x{1F50}-\x{1F56}\x{1F80}-\x{1FFC}\x{FB00}-\x{FB17}])");
    const ArrayPtr text = AsArray(values[0], rows);
    const Cells found{.type = {.kind = kBoolean},
                      .array = Compute("match_substring_regex", {text}, &rare).make_array()};
    for (int64_t row = 0; row < rows; ++row) {
      if (found.ValueAt(row) != Value(Number{1})) continue;
      throw Error(ErrorCode::kInvalidData,
                  fmt::format("laketile does not support upper for a letter of {}",
                              ShowCell(kText, Cells{kText, text}[row])));
    }
    return Compute("utf8_upper", {text});
  };
  return Folded(
      {.type = kText,
       .operands = Operands(Replace("replace_substring", call.Take(0, kString), "ß", "SS")),
       .kernel = upper,
       .can_fail = true});
}

Term BindLength(Call& call) {
  const bool is_binary = call.operands[0].type.kind == kBinary;
  return Apply(is_binary ? "binary_length" : "utf8_length", {.kind = kInteger},
               Operands(call.Take(0, is_binary ? kBinary : kString)));
}

Term BindTrim(Call& call) {
  return Apply("utf8_" + call.name, kText, Operands(call.Take(0, kString)),
               std::make_shared<compute::TrimOptions>(" "));
}

// Characters count from 1, or back from -1.
Cell Substring(std::string_view text, Int128 position, Int128 length) {
  const auto characters = std::ranges::count_if(text, std::not_fn(IsUtf8Continuation));
  const Int128 first = position < 0 ? characters + position : std::max<Int128>(position - 1, 0);
  const auto bytes = [&](Int128 count) {
    return PrefixBytes(text, static_cast<size_t>(std::clamp<Int128>(count, 0, characters)));
  };
  return {.text =
              text.substr(bytes(first), bytes(first + std::max<Int128>(length, 0)) - bytes(first))};
}

Term BindSubstring(Call& call) {
  std::vector<Term> operands = Operands(call.Take(0, kString), call.Take(1, kInteger));
  if (call.operands.size() > 2) operands.push_back(call.Take(2, kInteger));
  return ApplyToCells(kText, std::move(operands), [name = call.name](Inputs in, std::string&) {
    if (name == "left") return Substring(in[0].text, 1, in[1].whole);
    if (name == "right") return Substring(in[0].text, -in[1].whole, in[1].whole);
    return Substring(in[0].text, in[1].whole, in.size() > 2 ? in[2].whole : INT32_MAX);
  });
}

Term BindConcat(Call& call) {
  std::vector<Term> parts;
  for (size_t i = 0; i < call.operands.size(); ++i) parts.push_back(call.Take(i, kString));
  parts.push_back(TextLiteral(""));  // The separator.
  return Apply("binary_join_element_wise", kText, std::move(parts));
}

Term BindSearch(Call& call) {
  return ApplyToCells({.kind = kBoolean}, Operands(call.Take(0, kString), call.Take(1, kString)),
                      [name = call.name](Inputs in, std::string&) {
                        const std::string_view text = in[0].text;
                        const std::string_view part = in[1].text;
                        if (name == "contains") return Cell{.whole = text.contains(part) ? 1 : 0};
                        const bool holds =
                            name == "startswith" ? text.starts_with(part) : text.ends_with(part);
                        return Cell{.whole = holds ? 1 : 0};
                      });
}

Term BindLike(Call& call) {
  const std::string pattern = call.TextAt(1);
  std::string regex = "(?s)^";
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' || pattern[i] == '_') {
      regex += pattern[i] == '%' ? ".*" : ".";
      continue;
    }
    const bool is_escape = pattern[i] == '\\';
    i += is_escape ? 1 : 0;
    if (is_escape && pattern.find_first_of("%_\\", i) != i)
      Refuse(fmt::format("in the pattern '{}', a backslash stands before no %, _ or backslash",
                         pattern));
    const auto byte = static_cast<unsigned char>(pattern[i]);
    regex += byte < 0x80 ? fmt::format("\\x{:02X}", byte) : pattern.substr(i, 1);
  }
  return Apply("match_substring_regex", {.kind = kBoolean}, Operands(call.Take(0, kString)),
               std::make_shared<compute::MatchSubstringOptions>(regex + '$'));
}

Term BindReplace(Call& call) {
  const std::string from = call.TextAt(1);
  const std::string to = call.operands.size() > 2 ? call.TextAt(2) : "";
  return from.empty() ? call.Take(0, kString)
                      : Replace("replace_substring", call.Take(0, kString), from, to);
}

constexpr std::array kFunctions = {
    Function{"lower lcase", 1, 1, BindLower},
    Function{"upper ucase", 1, 1, BindUpper},
    Function{"length char_length character_length len", 1, 1, BindLength},
    Function{"trim ltrim rtrim", 1, 1, BindTrim},
    Function{"substring substr", 2, 3, BindSubstring},
    Function{"left right", 2, 2, BindSubstring},
    Function{"concat ||", 1, kAnyNumber, BindConcat},
    Function{"startswith endswith contains", 2, 2, BindSearch},
    Function{"like", 2, 2, BindLike},
    Function{"replace", 2, 3, BindReplace},
};

}  // namespace

std::span<const Function> TextFunctions() { return kFunctions; }

}  // namespace laketile
