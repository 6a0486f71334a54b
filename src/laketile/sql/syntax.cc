#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "laketile/base/text_internal.h"
#include "laketile/sql/syntax_internal.h"

namespace laketile::sql {
namespace {

// Words that may follow a table or a value, and so are no alias without AS.
constexpr std::array kReserved = {"ANTI",    "AS",    "CROSS",  "DRY",   "EXCEPT",    "FROM",
                                  "FULL",    "GROUP", "HAVING", "INNER", "INTERSECT", "JOIN",
                                  "LATERAL", "LEFT",  "LIMIT",  "MINUS", "NATURAL",   "OFFSET",
                                  "ON",      "ORDER", "RETAIN", "RIGHT", "SELECT",    "SEMI",
                                  "SET",     "UNION", "USING",  "WHEN",  "WHERE"};

bool TakePhrase(Tokens& tokens, std::string_view phrase) {
  while (!phrase.empty()) {
    const size_t space = std::min(phrase.find(' '), phrase.size());
    if (!tokens.TakeIf(phrase.substr(0, space))) return false;
    phrase.remove_prefix(std::min(space + 1, phrase.size()));
  }
  return true;
}

}  // namespace

Syntax::Syntax(std::string_view text)
    : tokens_(text, ErrorCode::kSyntax,
              "No statement was run. The manual's page on SQL lists their forms.") {}

bool Syntax::At(std::string_view phrase) const {
  Tokens ahead = tokens_;
  return TakePhrase(ahead, phrase);
}

bool Syntax::AtEnd() const { return tokens_.next().kind == Token::Kind::kEnd || tokens_.At(";"); }

bool Syntax::AtQuery() const {
  Tokens ahead = tokens_;
  while (ahead.At("(")) ahead.Take();
  return ahead.At("SELECT") || ahead.At("VALUES") || ahead.At("WITH");
}

bool Syntax::Accept(std::string_view phrase) {
  if (At(phrase)) return TakePhrase(tokens_, phrase);
  if (std::exchange(tried_at_, tokens_.next().begin) != tokens_.next().begin) tried_.clear();
  if (!std::ranges::contains(tried_, phrase)) tried_.push_back(phrase);
  return false;
}

void Syntax::Expect(std::string_view phrase) {
  if (!Accept(phrase)) Fail();
}

void Syntax::Fail(std::string_view also) {
  if (tried_at_ != tokens_.next().begin) tried_.clear();
  std::ranges::replace(tried_, std::string_view(","), "a comma");
  if (!also.empty()) tried_.push_back(also);
  const std::string_view last = tried_.back();
  tried_.pop_back();
  tokens_.Fail(tried_.empty() ? std::string(last)
                              : fmt::format("{} or {}", fmt::join(tried_, ", "), last));
}

void Syntax::List(const std::function<void()>& item) {
  for (bool has_more = true; has_more; has_more = Accept(",")) item();
}

void Syntax::BracketedList(const std::function<void()>& item) {
  Expect("(");
  List(item);
  Expect(")");
}

ColumnPath Syntax::DottedName(std::string_view what) {
  ColumnPath parts = {tokens_.ExpectName(what)};
  while (tokens_.TakeIf(".")) parts.push_back(tokens_.ExpectName("a name"));
  return parts;
}

TableName Syntax::Table() {
  if (tokens_.next().kind != Token::Kind::kString) return DottedName("a table");
  const std::string path = tokens_.Take().text;
  return {"delta", path.contains('/') ? path : "./" + path};
}

std::string Syntax::Alias(std::string fallback) {
  if (tokens_.TakeIf("AS")) return tokens_.ExpectName("an alias");
  const bool is_name =
      tokens_.next().kind == Token::Kind::kQuotedName ||
      (tokens_.next().kind == Token::Kind::kWord &&
       std::ranges::none_of(kReserved, [&](const char* word) { return tokens_.At(word); }));
  return is_name ? tokens_.Take().text : std::move(fallback);
}

int64_t Syntax::Integer(int64_t least) {
  const Tokens start = tokens_;
  const std::string sign = tokens_.TakeIf("-") ? "-" : "";
  const bool is_number = tokens_.next().kind == Token::Kind::kNumber;
  const std::optional<int64_t> number = ParseNumber<int64_t>(sign + tokens_.Take().text);
  if (!is_number || !number || *number < least)
    start.Fail(least < 0 ? "a whole number" : fmt::format("a whole number from {} up", least));
  return *number;
}

std::string Syntax::ExpressionText() {
  const size_t begin = tokens_.next().begin;
  static_cast<void>(ParseExpression(tokens_));
  return std::string(tokens_.Since(begin));
}

std::string Syntax::ColumnsText(bool needs_brackets) {
  std::vector<std::string> columns;
  const auto column = [&] { columns.push_back(FormatColumn(DottedName("a column"))); };
  needs_brackets || tokens_.At("(") ? BracketedList(column) : List(column);
  return fmt::format("{}", fmt::join(columns, ","));
}

}  // namespace laketile::sql
