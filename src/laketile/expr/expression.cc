#include <algorithm>
#include <array>
#include <span>

#include "laketile/base/text_internal.h"
#include "laketile/expr/expression_internal.h"
#include "laketile/expr/type_parser_internal.h"

namespace laketile {
namespace {

using enum Expression::Kind;

template <class... Operands>
Expression Call(std::string_view name, Operands... operands) {
  Expression call{.text = FoldCase(name)};
  (call.operands.push_back(std::move(operands)), ...);
  return call;
}

Expression NotIf(bool negated, Expression operand) {
  return negated ? Call("not", std::move(operand)) : std::move(operand);
}

Expression Literal(TypeKind kind, std::string text) {
  return {.kind = kLiteral, .text = std::move(text), .type = {.kind = kind}};
}

// Its type follows from its spelling. A decimal's digits are left to the binder to count.
Expression NumberLiteral(const std::string& spelled) {
  using enum TypeKind;
  const size_t end = spelled.find_last_of("0123456789.") + 1;
  const std::string digits = spelled.substr(0, end);
  constexpr std::array<std::pair<std::string_view, TypeKind>, 6> kSuffixes = {
      {{"y", kByte}, {"s", kShort}, {"l", kLong}, {"f", kFloat}, {"d", kDouble}, {"bd", kDecimal}}};
  for (const auto& [suffix, kind] : kSuffixes) {
    if (EqualsIgnoreCase(spelled.substr(end), suffix)) return Literal(kind, digits);
  }
  if (ParseNumber<int32_t>(digits)) return Literal(kInteger, digits);
  if (ParseNumber<int64_t>(digits)) return Literal(kLong, digits);
  return Literal(digits.find_first_of("eE") == std::string::npos ? kDecimal : kDouble, digits);
}

// Each method takes one level of precedence. `depth` bounds the height of the tree, so that all
// that walks it may recurse.
class Parser {
 public:
  explicit Parser(Tokens& tokens) : tokens_(&tokens) {}

  Expression Or(int depth) { return Joined("or", &Parser::And, depth); }

 private:
  using Level = Expression (Parser::*)(int);

  Expression And(int depth) { return Joined("and", &Parser::Not, depth); }

  Expression Joined(std::string_view word, Level operand, int depth) {
    Expression all = Call(word, (this->*operand)(depth));
    while (tokens_->TakeIf(word)) all.operands.push_back((this->*operand)(depth));
    return all.operands.size() == 1 ? std::move(all.operands[0]) : std::move(all);
  }

  Expression Not(int depth) {
    tokens_->CheckDepth(depth);
    if (tokens_->TakeIf("NOT") || tokens_->TakeIf("!")) return Call("not", Not(depth + 1));
    return Test(Comparison(depth), depth + 1);
  }

  Expression Test(Expression value, int depth) {
    if (tokens_->TakeIf("IS")) return Is(std::move(value), depth);
    const bool negated = (tokens_->At("NOT") && !After().At("NULL")) && tokens_->TakeIf("NOT");
    Expression test = Call("in", std::move(value));
    if (tokens_->TakeIf("IN")) {
      tokens_->Expect("(");
      Arguments(test, depth);
    } else if (tokens_->TakeIf("BETWEEN")) {
      test.text = "between";
      test.operands.push_back(Sum(depth));
      tokens_->Expect("AND");
      test.operands.push_back(Sum(depth));
    } else if (tokens_->At("LIKE") || tokens_->At("ILIKE") || tokens_->At("RLIKE") ||
               tokens_->At("REGEXP")) {
      test.text = FoldCase(tokens_->Take().text);
      test.operands.push_back(Sum(depth));
    } else {
      if (negated) tokens_->Fail("IN, BETWEEN or LIKE");
      return std::move(test.operands[0]);
    }
    return NotIf(negated, std::move(test));
  }

  Expression Is(Expression value, int depth) {
    const bool negated = tokens_->TakeIf("NOT");
    if (tokens_->TakeIf("NULL")) return NotIf(negated, Call("isnull", std::move(value)));
    if (tokens_->At("TRUE") || tokens_->At("FALSE"))
      return NotIf(negated, Call("<=>", std::move(value), Primary(depth)));
    if (!tokens_->TakeIf("DISTINCT")) tokens_->Fail("NULL, TRUE, FALSE or DISTINCT FROM");
    tokens_->Expect("FROM");
    return NotIf(!negated, Call("<=>", std::move(value), Sum(depth)));
  }

  Expression Chain(std::initializer_list<std::string_view> symbols, Level operand, int depth) {
    Expression left = (this->*operand)(depth);
    while (std::ranges::any_of(symbols, [&](auto symbol) { return tokens_->At(symbol); })) {
      const std::string symbol = tokens_->Take().text;
      left = Call(symbol, std::move(left), (this->*operand)(depth + 1));
      // What was read so far has sunk a level, however deep it was already.
      if (Height(left) > 2 * kMaxSqlDepth) tokens_->CheckDepth(kMaxSqlDepth + 1);
    }
    return left;
  }

  static int Height(const Expression& expression) {
    int height = 0;
    for (const Expression& operand : expression.operands)
      height = std::max(height, Height(operand));
    return height + 1;
  }

  Expression Comparison(int depth) {
    return Chain({"=", "==", "<>", "!=", "<", "<=", ">", ">=", "<=>"}, &Parser::Sum, depth);
  }
  Expression Sum(int depth) { return Chain({"+", "-", "||"}, &Parser::Product, depth); }
  Expression Product(int depth) { return Chain({"*", "/", "%", "DIV"}, &Parser::Unary, depth); }

  Expression Unary(int depth) {
    tokens_->CheckDepth(depth);
    if (tokens_->TakeIf("+")) return Unary(depth + 1);
    if (tokens_->At("-") && After().next().kind != Token::Kind::kNumber) {
      tokens_->Take();
      return Call("negative", Unary(depth + 1));
    }
    Expression value = Primary(depth + 1);
    while (tokens_->TakeIf("::")) {
      tokens_->CheckDepth(++depth);
      value = CastOf(std::move(value));
    }
    return value;
  }

  Expression Primary(int depth) {
    using enum Token::Kind;
    if (tokens_->TakeIf("-")) return NumberLiteral('-' + tokens_->Take().text);
    if (tokens_->next().kind == kNumber) return NumberLiteral(tokens_->Take().text);
    if (tokens_->next().kind == kString) return Literal(TypeKind::kString, tokens_->ExpectString());
    if (tokens_->TakeIf("NULL")) return Literal(TypeKind::kVoid, "");
    if (tokens_->At("TRUE") || tokens_->At("FALSE"))
      return Literal(TypeKind::kBoolean, tokens_->Take().text);
    if (tokens_->TakeIf("CASE")) return Case(depth);
    if (tokens_->TakeIf("(")) {
      RefuseSubquery();
      Expression inner = Or(depth);
      tokens_->Expect(")");
      return inner;
    }
    return tokens_->next().kind == kWord ? StartedByWord(depth) : Column();
  }

  Expression StartedByWord(int depth) {
    const Tokens after = After();
    const bool has_string = after.next().kind == Token::Kind::kString;
    if (has_string &&
        (tokens_->At("DATE") || tokens_->At("TIMESTAMP") || tokens_->At("TIMESTAMP_NTZ"))) {
      const TypeKind kind = ParseType(*tokens_).type.kind;
      return Literal(kind, tokens_->ExpectString());
    }
    if (tokens_->At("INTERVAL") && (has_string || after.next().kind == Token::Kind::kNumber)) {
      tokens_->Take();
      const Expression count = Literal(TypeKind::kLong, tokens_->Take().text);
      return Call("interval", count,
                  Literal(TypeKind::kString, tokens_->ExpectName("a unit of time")));
    }
    if (!after.At("(")) return Column();
    Expression call = Call(tokens_->Take().text);
    tokens_->Take();
    if (call.text == "cast") {
      call = Or(depth);
      tokens_->Expect("AS");
      call = CastOf(std::move(call));
      tokens_->Expect(")");
    } else if (call.text == "count" && tokens_->TakeIf("*")) {
      call.operands.push_back(Literal(TypeKind::kBoolean, "true"));
      tokens_->Expect(")");
    } else if (!tokens_->TakeIf(")")) {
      if (tokens_->TakeIf("DISTINCT")) call.text += " distinct";
      Arguments(call, depth);
    }
    if (tokens_->At("OVER") && After().At("(")) tokens_->Refuse("window functions");
    return call;
  }

  Expression CastOf(Expression value) {
    const Tokens at_type = *tokens_;
    const Field target = ParseType(*tokens_);
    if (!target.children.empty()) at_type.Fail("a type that is no struct, array or map");
    Expression cast{.kind = kCast, .type = target.type};
    cast.operands.push_back(std::move(value));
    return cast;
  }

  // "case" has pairs of a condition and a value, and "switch" its subject before those. Each ends
  // with the value for all else.
  Expression Case(int depth) {
    Expression choice = tokens_->At("WHEN") ? Call("case") : Call("switch", Or(depth));
    if (!tokens_->At("WHEN")) tokens_->Fail("WHEN");
    while (tokens_->TakeIf("WHEN")) {
      choice.operands.push_back(Or(depth));
      tokens_->Expect("THEN");
      choice.operands.push_back(Or(depth));
    }
    choice.operands.push_back(tokens_->TakeIf("ELSE") ? Or(depth) : Literal(TypeKind::kVoid, ""));
    tokens_->Expect("END");
    return choice;
  }

  Expression Column() {
    Expression column{.kind = kColumn, .column = {tokens_->ExpectName("a column or a value")}};
    while (tokens_->TakeIf(".")) column.column.push_back(tokens_->ExpectName("a field"));
    return column;
  }

  // Up to and with the closing bracket.
  void Arguments(Expression& call, int depth) {
    RefuseSubquery();
    call.operands.push_back(Or(depth));
    while (tokens_->TakeIf(",")) call.operands.push_back(Or(depth));
    tokens_->Expect(")");
  }

  void RefuseSubquery() const {
    if (tokens_->At("SELECT")) tokens_->Refuse("a query within an expression");
  }

  [[nodiscard]] Tokens After() const {
    Tokens after = *tokens_;
    after.Take();
    return after;
  }

  Tokens* tokens_;
};

}  // namespace

Expression ParseExpression(Tokens& tokens) { return Parser(tokens).Or(0); }

Expression ParseExpression(std::string_view text) {
  Tokens tokens(text, ErrorCode::kInvalidPredicate,
                "Write Spark SQL, as in: day >= '2026-01-01' AND region IN ('EU').");
  Expression expression = ParseExpression(tokens);
  tokens.ExpectEnd("an operator or the end");
  return expression;
}

}  // namespace laketile
