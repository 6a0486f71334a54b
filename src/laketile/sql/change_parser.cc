// The statements that change rows.

#include <fmt/format.h>

#include "laketile/base/units.h"
#include "laketile/sql/syntax_internal.h"

namespace laketile::sql {
namespace {

std::vector<Assignment> ParseAssignments(Syntax& syntax) {
  std::vector<Assignment> set;
  syntax.List([&] {
    std::string column = FormatColumn(syntax.DottedName("a column"));
    syntax.Expect("=");
    set.push_back({.column = std::move(column), .value = syntax.ExpressionText()});
  });
  return set;
}

std::vector<Assignment> ParseInsertedValues(Syntax& syntax) {
  std::vector<Assignment> set;
  syntax.BracketedList(
      [&] { set.push_back({.column = FormatColumn(syntax.DottedName("a column"))}); });
  syntax.Expect("VALUES");
  const Tokens start = syntax.tokens();
  size_t count = 0;
  syntax.BracketedList([&] {
    std::string value = syntax.ExpressionText();
    if (count++ < set.size()) set[count - 1].value = std::move(value);
  });
  if (count != set.size())
    start.Fail(fmt::format("{}, one for each column,", CountOf(std::ssize(set), "value")));
  return set;
}

MergeClause ParseClause(Syntax& syntax) {
  MergeClause clause;
  if (!syntax.Accept("MATCHED")) {
    syntax.Expect("NOT MATCHED");
    const bool by_source = !syntax.Accept("BY TARGET") && syntax.Accept("BY SOURCE");
    clause.when = by_source ? MergeCase::kNotMatchedBySource : MergeCase::kNotMatched;
  }
  if (syntax.Accept("AND")) clause.condition = syntax.ExpressionText();
  syntax.Expect("THEN");
  const bool inserts = clause.when == MergeCase::kNotMatched;
  clause.deletes = !inserts && syntax.Accept("DELETE");
  if (clause.deletes) return clause;
  syntax.Expect(inserts ? "INSERT" : "UPDATE SET");
  if (clause.when == MergeCase::kNotMatchedBySource || !syntax.Accept("*"))
    clause.set = inserts ? ParseInsertedValues(syntax) : ParseAssignments(syntax);
  return clause;
}

}  // namespace

Insert ParseInsert(Syntax& syntax) {
  Tokens& tokens = syntax.tokens();
  Insert insert;
  const bool overwrites = !syntax.Accept("INTO");
  if (overwrites) syntax.Expect("OVERWRITE");
  tokens.TakeIf("TABLE");
  insert.table = syntax.Table();
  if (syntax.Accept("PARTITION")) {
    syntax.BracketedList([&] {
      std::string column = tokens.ExpectName("a column");
      if (syntax.Accept("="))
        insert.partition.push_back({.column = std::move(column), .value = syntax.ExpressionText()});
    });
  }
  if (tokens.At("(") && !syntax.AtQuery()) {
    syntax.BracketedList([&] { insert.columns.push_back(tokens.ExpectName("a column")); });
  } else {
    insert.by_name = syntax.Accept("BY NAME");
  }
  if (!overwrites && syntax.Accept("REPLACE WHERE"))
    insert.options.replace_where = syntax.ExpressionText();
  if (overwrites) insert.options.mode = WriteMode::kOverwrite;
  insert.query = ParseQuery(syntax);
  return insert;
}

On<DeleteOptions> ParseDelete(Syntax& syntax) {
  syntax.Expect("FROM");
  On<DeleteOptions> statement{.table = syntax.Table()};
  const Tokens at_alias = syntax.tokens();
  statement.options.alias = syntax.Alias(statement.table.back());
  if (syntax.Accept("WHERE")) {
    statement.options.where = syntax.ExpressionText();
  } else if (at_alias.next().begin != syntax.tokens().next().begin && !at_alias.At("AS")) {
    // With no use for an alias, it is what is left of a WHERE, and all rows would go.
    at_alias.Fail("WHERE or the end");
  }
  return statement;
}

On<UpdateOptions> ParseUpdate(Syntax& syntax) {
  On<UpdateOptions> statement{.table = syntax.Table()};
  statement.options.alias = syntax.Alias(statement.table.back());
  syntax.Expect("SET");
  statement.options.set = ParseAssignments(syntax);
  if (syntax.Accept("WHERE")) statement.options.where = syntax.ExpressionText();
  return statement;
}

MergeInto ParseMerge(Syntax& syntax) {
  MergeInto merge;
  MergeOptions& options = merge.options;
  options.merge_schema = syntax.Accept("WITH SCHEMA EVOLUTION");
  syntax.Expect("INTO");
  merge.table = syntax.Table();
  options.target_alias = syntax.Alias(merge.table.back());
  syntax.Expect("USING");
  merge.source = ParseFrom(syntax);
  options.source_alias = merge.source.alias;
  syntax.Expect("ON");
  options.on = syntax.ExpressionText();
  syntax.Expect("WHEN");
  for (bool has_more = true; has_more; has_more = syntax.Accept("WHEN"))
    options.clauses.push_back(ParseClause(syntax));
  return merge;
}

}  // namespace laketile::sql
