#include <fmt/format.h>

#include <array>

#include <utility>
#include "laketile/base/text_internal.h"
#include "laketile/delta/schema_writer_internal.h"
#include "laketile/expr/expression_internal.h"
#include "laketile/expr/type_parser_internal.h"

namespace laketile {
namespace {

using enum TypeKind;

constexpr std::array<std::pair<std::string_view, TypeKind>, 20> kPlainTypes = {
    {{"boolean", kBoolean},
     {"tinyint", kByte},
     {"byte", kByte},
     {"smallint", kShort},
     {"short", kShort},
     {"int", kInteger},
     {"integer", kInteger},
     {"bigint", kLong},
     {"long", kLong},
     {"float", kFloat},
     {"real", kFloat},
     {"double", kDouble},
     {"date", kDate},
     {"timestamp", kTimestamp},
     {"timestamp_ltz", kTimestamp},
     {"timestamp_ntz", kTimestampNtz},
     {"string", kString},
     {"binary", kBinary},
     {"variant", kVariant},
     {"void", kVoid}}};

Field ReadType(Tokens& tokens, int depth);

Type ReadDecimal(Tokens& tokens) {
  Type type{.kind = kDecimal, .precision = 10};
  if (!tokens.TakeIf("(")) return type;
  const Tokens at_digits = tokens;
  type.precision = tokens.ExpectCount();
  if (tokens.TakeIf(",")) type.scale = tokens.ExpectCount();
  if (type.precision < 1 || type.precision > 38 || type.scale > type.precision)
    at_digits.Fail("1 to 38 digits, and no more after the point");
  tokens.Expect(")");
  return type;
}

// False if none follows.
bool ReadColumnOption(Tokens& tokens, bool is_top_level, Field& field) {
  if (tokens.TakeIf("NOT")) {
    tokens.Expect("NULL");
    field.nullable = false;
  } else if (tokens.TakeIf("COMMENT")) {
    SetMetadata(field, field_key::kComment, tokens.ExpectString());
  } else if (is_top_level && tokens.TakeIf("GENERATED")) {
    for (const char* word : {"ALWAYS", "AS", "("}) tokens.Expect(word);
    const size_t begin = tokens.next().begin;
    static_cast<void>(ParseExpression(tokens));
    SetMetadata(field, field_key::kGeneration, tokens.Since(begin));
    tokens.Expect(")");
  } else {
    return false;
  }
  return true;
}

void ReadMembers(Tokens& tokens, int depth, Field& parent) {
  while (parent.children.empty() || tokens.TakeIf(",")) {
    std::string name = tokens.ExpectName("the name of a column");
    tokens.TakeIf(":");
    Field& field = parent.children.emplace_back(ReadType(tokens, depth + 1));
    field.name = std::move(name);
    for (bool has_more = true; has_more;) has_more = ReadColumnOption(tokens, depth == 0, field);
  }
}

Field ReadNested(Tokens& tokens, TypeKind kind, int depth) {
  Field field{.type = {.kind = kind}};
  const auto read_child = [&](const char* name) {
    field.children.emplace_back(ReadType(tokens, depth + 1)).name = name;
  };
  tokens.Expect("<");
  if (kind == kStruct) ReadMembers(tokens, depth, field);
  if (kind == kArray) read_child("element");
  if (kind == kMap) {
    read_child("key");
    field.children[0].nullable = false;
    tokens.Expect(",");
    read_child("value");
  }
  tokens.Expect(">");
  return field;
}

Field ReadType(Tokens& tokens, int depth) {
  tokens.CheckDepth(depth);
  for (const auto& [name, kind] : kPlainTypes) {
    if (tokens.TakeIf(name)) return {.type = {.kind = kind}};
  }
  if (tokens.TakeIf("decimal") || tokens.TakeIf("numeric") || tokens.TakeIf("dec"))
    return {.type = ReadDecimal(tokens)};
  if (tokens.TakeIf("struct")) return ReadNested(tokens, kStruct, depth);
  if (tokens.TakeIf("array")) return ReadNested(tokens, kArray, depth);
  if (tokens.TakeIf("map")) return ReadNested(tokens, kMap, depth);
  if (!tokens.At("char") && !tokens.At("varchar")) tokens.Fail("a type");
  const std::string name = FoldCase(tokens.Take().text);
  tokens.Expect("(");
  const int characters = tokens.ExpectCount();
  tokens.Expect(")");
  return {.type = {.kind = kString}, .spelling = fmt::format("\"{}({})\"", name, characters)};
}

// Returns the field's type as Spark spells it, and whether that has a CHAR or a VARCHAR.
std::pair<std::string, bool> TakeCharTypes(Field& field) {
  if (field.children.empty()) {
    const std::string spelling = std::exchange(field.spelling, "");
    if (spelling.empty()) return {TypeName(field.type), false};
    return {spelling.substr(1, spelling.size() - 2), true};
  }
  std::string parts;
  bool has_any = false;
  for (Field& child : field.children) {
    const auto [type, has_one] = TakeCharTypes(child);
    const bool is_member = field.type.kind == kStruct;
    if (is_member && has_one && field.name.empty()) SetMetadata(child, field_key::kCharType, type);
    parts += fmt::format("{}{}{}", parts.empty() ? "" : ",",
                         is_member ? FormatColumn({child.name}) + ':' : "", type);
    has_any = has_any || has_one;
  }
  return {fmt::format("{}<{}>", TypeName(field.type), parts), has_any};
}

void CopyCharTypes(const Field& declared, Field& field) {
  if (field.type.kind == kString && declared.type.kind == kString)
    field.spelling = declared.spelling;
  for (size_t i = 0; i < std::min(declared.children.size(), field.children.size()); ++i)
    CopyCharTypes(declared.children[i], field.children[i]);
}

}  // namespace

Field ParseType(Tokens& tokens) { return ReadType(tokens, 1); }

Field ParseColumns(std::string_view text) {
  Tokens tokens(text, ErrorCode::kInvalidOption,
                "List columns as in: id BIGINT NOT NULL, day DATE, amount DECIMAL(10,2).");
  Field schema = ParseColumns(tokens);
  tokens.ExpectEnd("a comma or the end");
  return schema;
}

Field ParseColumns(Tokens& tokens) {
  Field schema{.type = {.kind = kStruct}};
  ReadMembers(tokens, 0, schema);
  // The log has them as strings, with the declared type in each column's metadata.
  TakeCharTypes(schema);
  return schema;
}

CharLimit CharLimitOf(const Field& field) {
  const size_t opening = field.spelling.find('(');
  if (field.type.kind != kString || opening == std::string::npos) return {};
  const std::string_view digits = std::string_view(field.spelling).substr(opening + 1);
  return {.characters = ParseNumber<int>(digits.substr(0, digits.find(')'))).value_or(0),
          .is_padded = field.spelling.starts_with("\"char")};
}

Field WithCharTypes(Field field) {
  if (const std::optional<std::string> declared = MetadataText(field, field_key::kCharType)) {
    Tokens tokens(*declared, ErrorCode::kUnsupportedFeature,
                  "Write to this table with the engine that made it.");
    CopyCharTypes(ParseType(tokens), field);
  }
  for (Field& child : field.children) child = WithCharTypes(std::move(child));
  return field;
}

}  // namespace laketile
