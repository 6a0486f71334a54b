#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "laketile/base/units.h"
#include "laketile/sql/syntax_internal.h"

namespace laketile::sql {
namespace {

void RefuseAny(Syntax& syntax, std::initializer_list<const char*> words, std::string_view what) {
  if (std::ranges::any_of(words, [&](const char* word) { return syntax.tokens().At(word); }))
    syntax.tokens().Refuse(what);
}

Values ParseValues(Syntax& syntax) {
  Values values;
  Tokens& tokens = syntax.tokens();
  syntax.List([&] {
    const Tokens start = tokens;
    const bool is_first = values.columns.empty();
    size_t column = 0;
    const auto value = [&] {
      if (is_first) values.columns.emplace_back();
      Expression parsed = ParseExpression(tokens);
      if (column < values.columns.size()) values.columns[column].push_back(std::move(parsed));
      ++column;
    };
    tokens.At("(") ? syntax.BracketedList(value) : value();
    if (column != values.columns.size())
      start.Fail(
          fmt::format("a row of {} like the first", CountOf(std::ssize(values.columns), "value")));
  });
  return values;
}

Range ParseRange(Syntax& syntax) {
  constexpr int64_t kAny = std::numeric_limits<int64_t>::min();
  Range range{.end = syntax.Integer(kAny)};
  if (syntax.Accept(",")) range = {.first = range.end, .end = syntax.Integer(kAny)};
  syntax.Expect(")");
  return range;
}

// Takes it only if a star follows, with or without names before it.
std::optional<ColumnPath> ParseStar(Tokens& tokens) {
  Tokens ahead = tokens;
  ColumnPath owner;
  while (!ahead.TakeIf("*")) {
    if (ahead.next().kind != Token::Kind::kWord && ahead.next().kind != Token::Kind::kQuotedName)
      return std::nullopt;
    owner.push_back(ahead.Take().text);
    if (!ahead.TakeIf(".")) return std::nullopt;
  }
  tokens = std::move(ahead);
  return owner;
}

Selected ParseSelected(Syntax& syntax) {
  Tokens& tokens = syntax.tokens();
  if (tokens.At("FROM")) tokens.Fail("a column or a value");
  if (std::optional<ColumnPath> owner = ParseStar(tokens))
    return {.value = {.column = std::move(*owner)}, .is_star = true};
  const size_t begin = tokens.next().begin;
  Selected selected{.value = ParseExpression(tokens)};
  selected.name = syntax.Alias(selected.value.column.empty() ? std::string(tokens.Since(begin))
                                                             : selected.value.column.back());
  return selected;
}

Ordered ParseOrdered(Syntax& syntax) {
  Ordered ordered{.value = ParseExpression(syntax.tokens())};
  ordered.is_descending = !syntax.Accept("ASC") && syntax.Accept("DESC");
  ordered.has_nulls_first =
      syntax.Accept("NULLS FIRST") || (!syntax.Accept("NULLS LAST") && !ordered.is_descending);
  return ordered;
}

void ParseSelect(Syntax& syntax, int depth, Query& query) {
  Tokens& tokens = syntax.tokens();
  query.is_distinct = tokens.TakeIf("DISTINCT");
  syntax.List([&] { query.selected.push_back(ParseSelected(syntax)); });
  if (syntax.Accept("FROM")) query.from = ParseFrom(syntax, depth);
  RefuseAny(syntax, {","}, "joins");
  if (syntax.Accept("WHERE")) query.where = ParseExpression(tokens);
  if (syntax.Accept("GROUP BY")) {
    query.groups_by_all = tokens.TakeIf("ALL");
    if (!query.groups_by_all)
      syntax.List([&] { query.group_by.push_back(ParseExpression(tokens)); });
  }
  if (syntax.Accept("HAVING")) query.having = ParseExpression(tokens);
}

}  // namespace

From ParseFrom(Syntax& syntax, int depth) {
  Tokens& tokens = syntax.tokens();
  From from;
  if (tokens.TakeIf("VALUES")) {
    from.rows = ParseValues(syntax);
  } else if (tokens.TakeIf("(")) {
    from.rows = ParseQuery(syntax, depth + 1);
    syntax.Expect(")");
  } else if (syntax.At("range (")) {
    syntax.Expect("range (");
    from.rows = ParseRange(syntax);
  } else {
    TableVersion table{.name = syntax.Table()};
    if (syntax.At("TIMESTAMP AS OF"))
      tokens.Fail("VERSION AS OF, with a version from DESCRIBE HISTORY,");
    if (syntax.Accept("VERSION AS OF")) table.version = syntax.Integer(0);
    from.alias = table.name.back();
    from.rows = std::move(table);
  }
  from.alias = syntax.Alias(from.alias);
  if (tokens.At("("))
    syntax.BracketedList([&] { from.column_names.push_back(tokens.ExpectName("a column")); });
  RefuseAny(
      syntax,
      {"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "SEMI", "ANTI", "LATERAL"},
      "joins");
  return from;
}

QueryPtr ParseQuery(Syntax& syntax, int depth) {
  syntax.tokens().CheckDepth(depth);
  RefuseAny(syntax, {"WITH"}, "WITH");
  const auto query = std::make_shared<Query>();
  if (syntax.Accept("SELECT")) {
    ParseSelect(syntax, depth, *query);
  } else {
    if (!syntax.tokens().At("VALUES") && !syntax.tokens().At("(")) syntax.Fail("VALUES");
    query->selected = {{.is_star = true}};
    query->from = ParseFrom(syntax, depth);
  }
  RefuseAny(syntax, {"UNION", "INTERSECT", "EXCEPT", "MINUS"}, "operations on two queries");
  if (syntax.Accept("ORDER BY"))
    syntax.List([&] { query->order_by.push_back(ParseOrdered(syntax)); });
  if (syntax.Accept("LIMIT")) query->limit = syntax.Integer(0);
  if (syntax.tokens().TakeIf("OFFSET")) query->offset = syntax.Integer(0);
  return query;
}

}  // namespace laketile::sql
