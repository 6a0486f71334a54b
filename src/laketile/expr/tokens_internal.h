#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "laketile/base/error.h"

namespace laketile {

struct Token {
  enum class Kind : uint8_t { kEnd, kWord, kQuotedName, kString, kNumber, kSymbol };

  Kind kind = Kind::kEnd;
  /// Without quotes and escapes.
  std::string text;
  /// Where it lies in the source.
  size_t begin = 0;
  size_t end = 0;
};

inline constexpr int kMaxSqlDepth = 100;

/// Reads Spark SQL a token at a time, past spaces and comments.
class Tokens {
 public:
  /// Its errors have `code` and `advice`. The source must outlive it.
  Tokens(std::string_view source, ErrorCode code, std::string_view advice);

  [[nodiscard]] const Token& next() const { return next_; }
  Token Take();

  /// `text` is a keyword or a symbol.
  [[nodiscard]] bool At(std::string_view text) const;
  bool TakeIf(std::string_view text);
  void Expect(std::string_view text);
  void ExpectEnd(std::string_view expected) const;

  /// A word, or a name in backticks.
  std::string ExpectName(std::string_view what);
  std::string ExpectString();
  int ExpectCount();

  /// The source from `begin` up to the last token that was taken.
  [[nodiscard]] std::string_view Since(size_t begin) const {
    return source_.substr(begin, taken_end_ - begin);
  }

  /// Fails past kMaxSqlDepth.
  void CheckDepth(int depth) const;

  /// Throws the Error for finding the next token in place of `expected`.
  [[noreturn]] void Fail(std::string_view expected) const;
  /// Throws Error(kUnsupportedFeature) for what only a query engine does, which starts at the next
  /// token.
  [[noreturn]] void Refuse(std::string_view what) const;

  /// Whether the next token is on the line of the last one that was taken.
  [[nodiscard]] bool IsOnSameLine() const {
    return !source_.substr(taken_end_, next_.begin - taken_end_).contains('\n');
  }

 private:
  /// For a message. Statements, whose errors are Error(kSyntax), also get its line and column.
  [[nodiscard]] std::string Place() const;
  void Advance();
  void SkipBlanks();
  void SkipComment();
  void ReadQuoted();
  void ReadEscape();
  void ReadNumber();
  [[nodiscard]] std::string_view rest() const { return source_.substr(next_.end); }

  std::string_view source_;
  ErrorCode code_;
  std::string_view advice_;
  Token next_;
  size_t taken_end_ = 0;
};

}  // namespace laketile
