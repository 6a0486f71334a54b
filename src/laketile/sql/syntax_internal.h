#pragma once

#include "laketile/sql/statement_internal.h"

namespace laketile::sql {

/// The parts that statements are made of. It remembers what it has looked for at the next token,
/// and names all of that if none is there.
class Syntax {
 public:
  /// The text must outlive it.
  explicit Syntax(std::string_view text);

  [[nodiscard]] Tokens& tokens() { return tokens_; }

  /// Takes all of the phrase's words and symbols, which have spaces between them, or none.
  bool Accept(std::string_view phrase);
  void Expect(std::string_view phrase);
  [[nodiscard]] bool At(std::string_view phrase) const;
  [[nodiscard]] bool AtEnd() const;
  /// `also` is one more thing that may stand there.
  [[noreturn]] void Fail(std::string_view also = "");

  /// Calls `item` for each between commas.
  void List(const std::function<void()>& item);
  void BracketedList(const std::function<void()>& item);

  ColumnPath DottedName(std::string_view what);
  TableName Table();
  /// With or without AS. `fallback` is for none.
  std::string Alias(std::string fallback);
  int64_t Integer(int64_t least);
  /// These two give text, as the options of operations take it.
  std::string ExpressionText();
  std::string ColumnsText(bool needs_brackets = true);

  /// Whether a query follows, which may be in brackets.
  [[nodiscard]] bool AtQuery() const;

 private:
  Tokens tokens_;
  std::vector<std::string_view> tried_;
  size_t tried_at_ = 0;
};

[[nodiscard]] QueryPtr ParseQuery(Syntax& syntax, int depth = 0);
/// What follows FROM or USING.
[[nodiscard]] From ParseFrom(Syntax& syntax, int depth = 0);

// Each of these follows its statement's first word or two.
[[nodiscard]] Insert ParseInsert(Syntax& syntax);
[[nodiscard]] On<DeleteOptions> ParseDelete(Syntax& syntax);
[[nodiscard]] On<UpdateOptions> ParseUpdate(Syntax& syntax);
[[nodiscard]] MergeInto ParseMerge(Syntax& syntax);

}  // namespace laketile::sql
