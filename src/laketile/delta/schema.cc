#include "laketile/delta/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include <functional>
#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/json_integer_internal.h"
#include "laketile/delta/schema_writer_internal.h"

namespace laketile {
namespace {

using Json = nlohmann::json;

// In the order of TypeKind.
constexpr std::array<std::string_view, 20> kTypeNames = {
    "boolean", "byte",      "short",         "integer", "long",   "float",   "double",
    "date",    "timestamp", "timestamp_ntz", "string",  "binary", "variant", "void",
    "decimal", "interval",  "interval",      "struct",  "array",  "map"};

[[noreturn]] void RefuseDepth() {
  throw Error(ErrorCode::kUnsupportedFeature,
              fmt::format("the schema nests deeper than the limit of {} levels", kMaxSchemaDepth));
}

std::optional<Type> ParseDecimal(std::string_view name) {
  if (name == "decimal") return Type{.kind = TypeKind::kDecimal, .precision = 10};
  constexpr std::string_view kOpening = "decimal(";
  const size_t comma = name.find(',');
  if (!name.starts_with(kOpening) || !name.ends_with(')') || comma == std::string_view::npos) {
    return std::nullopt;
  }
  const auto number = [&](size_t begin, size_t end) {
    return ParseNumber<int>(Trim(name.substr(begin, end - begin))).value_or(-1);
  };
  const int precision = number(kOpening.size(), comma);
  const int scale = number(comma + 1, name.size() - 1);
  if (precision < 1 || precision > 38 || scale < 0 || scale > precision) return std::nullopt;
  return Type{.kind = TypeKind::kDecimal, .precision = precision, .scale = scale};
}

Type ParsePrimitive(std::string_view name, std::string_view column) {
  for (size_t i = 0; i < static_cast<size_t>(TypeKind::kDecimal); ++i) {
    if (name == kTypeNames[i]) return {.kind = static_cast<TypeKind>(i)};
  }
  if (const auto decimal = ParseDecimal(name)) return *decimal;
  if (name.starts_with("varchar(") || name.starts_with("char(")) return {.kind = TypeKind::kString};
  if (name.starts_with("interval year") || name == "interval month") {
    return {.kind = TypeKind::kYearMonthInterval};
  }
  if (name.starts_with("interval ")) return {.kind = TypeKind::kDayTimeInterval};
  throw Error(
      ErrorCode::kUnsupportedFeature,
      fmt::format("column '{}' has the type '{}', which laketile does not know", column, name),
      "Maintain this table with the engine that wrote it.");
}

// Elements, keys and values have no metadata of their own, so their ids are kept by the field
// around them, under paths such as "col-7.element.key".
void AssignNestedIds(const Json& ids, const std::string& path, Field& parent) {
  if (parent.type.kind != TypeKind::kArray && parent.type.kind != TypeKind::kMap) return;
  for (Field& child : parent.children) {
    const std::string child_path = path + '.' + child.name;
    if (ids.contains(child_path)) child.id = IntegerFrom<int32_t>(ids[child_path]);
    AssignNestedIds(ids, child_path, child);
  }
}

void ReadMapping(const Json& metadata, Field& field) {
  field.mapped_name = metadata.value(std::string(field_key::kMappedName), field.name);
  if (const auto id = metadata.find(field_key::kMappedId); id != metadata.end())
    field.id = IntegerFrom<int32_t>(*id);
  for (const char* key : {"parquet.field.nested.ids", "delta.columnMapping.nested.ids"}) {
    if (metadata.contains(key)) AssignNestedIds(metadata[key], field.physical_name(), field);
  }
}

// Printing recurses, where parsing does not.
std::string DumpShallow(const Json& json) {
  std::vector<const Json*> level = {&json};
  for (int depth = 0; !level.empty(); ++depth) {
    if (depth > 4 * kMaxSchemaDepth) RefuseDepth();
    for (const Json* parent : std::exchange(level, {})) {
      for (const Json& child : *parent) {
        if (child.is_structured()) level.push_back(&child);
      }
    }
  }
  return json.dump();
}

void ReadMetadata(const Json& metadata, ColumnMapping mapping, Field& field) {
  field.collated = metadata.contains("__COLLATIONS");
  for (const auto& [key, value] : metadata.items()) {
    if (metadata.is_object()) field.metadata.emplace(key, DumpShallow(value));
  }
  if (const auto changes = metadata.find("delta.typeChanges"); changes != metadata.end()) {
    for (const Json& change : *changes) {
      field.type_changes.push_back(
          {.from = ParsePrimitive(change.at("fromType").get<std::string>(), field.name),
           .to = ParsePrimitive(change.at("toType").get<std::string>(), field.name)});
    }
  }
  if (mapping != ColumnMapping::kNone && metadata.is_object()) ReadMapping(metadata, field);
  if (mapping == ColumnMapping::kId && !field.id) {
    throw Error(ErrorCode::kCorruptLog,
                fmt::format("columns are mapped by id, and '{}' has none", field.name),
                "Repair the schema with the engine that wrote it.");
  }
}

Field ParseField(const std::string& name, const Json& type, ColumnMapping mapping, int depth) {
  if (depth > kMaxSchemaDepth) RefuseDepth();
  if (type.is_string()) {
    const auto spelled = type.get<std::string>();
    const Type parsed = ParsePrimitive(spelled, name);
    return {
        .name = name, .type = parsed, .spelling = spelled == TypeName(parsed) ? "" : type.dump()};
  }
  const auto may_be_null = [](const Json& object, const char* key) {
    return !object.contains(key) || object[key] != false;
  };
  Field field{.name = name};
  const auto kind = type.at("type").get<std::string>();
  if (kind == "struct") {
    field.type.kind = TypeKind::kStruct;
    for (const Json& member : type.at("fields")) {
      Field child =
          ParseField(member.at("name").get<std::string>(), member.at("type"), mapping, depth + 1);
      static const Json kNoMetadata = Json::object();
      ReadMetadata(member.contains("metadata") ? member["metadata"] : kNoMetadata, mapping, child);
      child.nullable = may_be_null(member, "nullable");
      field.children.push_back(std::move(child));
    }
  } else if (kind == "array") {
    field.type.kind = TypeKind::kArray;
    field.children.push_back(ParseField("element", type.at("elementType"), mapping, depth + 1));
    field.children[0].nullable = may_be_null(type, "containsNull");
  } else if (kind == "map") {
    field.type.kind = TypeKind::kMap;
    field.children.push_back(ParseField("key", type.at("keyType"), mapping, depth + 1));
    field.children.push_back(ParseField("value", type.at("valueType"), mapping, depth + 1));
    field.children[0].nullable = false;
    field.children[1].nullable = may_be_null(type, "valueContainsNull");
  } else if (kind == "udt") {
    field = ParseField(name, type.at("sqlType"), mapping, depth + 1);
    field.spelling = DumpShallow(type);
  } else {
    field.type = ParsePrimitive(kind, name);
  }
  return field;
}

void Descend(ResolvedColumn& column, const Field& child) {
  column.path.push_back(child.name);
  column.physical.push_back(child.physical_name());
  column.type = child.type;
  column.collated = child.collated;
}

void Flatten(const Field& parent, const ResolvedColumn& prefix,
             std::vector<ResolvedColumn>& columns) {
  for (const Field& field : parent.children) {
    ResolvedColumn column = prefix;
    Descend(column, field);
    if (field.type.kind == TypeKind::kStruct) {
      Flatten(field, column, columns);
    } else {
      columns.push_back(std::move(column));
    }
  }
}

// Follows `path` through structs, by the names that `name_of` gives.
template <class NameOf>
const Field* Follow(const Field& schema, const ColumnPath& path, NameOf name_of,
                    ResolvedColumn& found) {
  const Field* field = &schema;
  for (const std::string& name : path) {
    if (field != &schema && field->type.kind != TypeKind::kStruct) return nullptr;
    const auto child = std::ranges::find_if(field->children, [&](const Field& other) {
      return EqualsIgnoreCase(std::invoke(name_of, other), name);
    });
    if (child == field->children.end()) return nullptr;
    field = &*child;
    Descend(found, *field);
  }
  return field;
}

// Takes one name, bare or in backticks, from the front of `rest`.
std::optional<std::string> TakeName(std::string_view& rest) {
  rest = Trim(rest);
  if (!rest.starts_with('`')) {
    const std::string_view name = Trim(rest.substr(0, rest.find_first_of(".,")));
    rest.remove_prefix(name.size());
    return name.empty() ? std::nullopt : std::optional<std::string>(name);
  }
  std::string name;
  while (true) {
    const size_t closing = rest.find('`', 1);
    if (closing == std::string_view::npos) return std::nullopt;
    name += rest.substr(1, closing - 1);
    rest.remove_prefix(closing + 1);
    if (!rest.starts_with('`')) return name;
    name += '`';
  }
}

std::string QuoteIfNeeded(const std::string& name) {
  const auto plain = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); };
  if (!name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, plain)) {
    return name;
  }
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + '`';
}

}  // namespace

Field ParseSchema(std::string_view json, ColumnMapping mapping) {
  std::string problem = "it is not a struct";
  try {
    Field schema = ParseField("", Json::parse(json), mapping, 0);
    if (schema.type.kind == TypeKind::kStruct) return schema;
  } catch (const Json::exception& error) {
    problem = error.what();
  }
  throw Error(ErrorCode::kCorruptLog, "the table's schema is not valid: " + problem);
}

std::string TypeName(const Type& type) {
  if (type.kind == TypeKind::kDecimal) {
    return fmt::format("decimal({},{})", type.precision, type.scale);
  }
  return std::string(kTypeNames[static_cast<size_t>(type.kind)]);
}

bool HasBounds(const Type& type) {
  return (type.kind >= TypeKind::kByte && type.kind <= TypeKind::kString) ||
         type.kind == TypeKind::kDecimal;
}

bool IsWidening(const TypeChange& change) {
  using enum TypeKind;
  const auto& [from, to] = change;
  const bool from_integer = from.kind >= kByte && from.kind <= kLong;
  if (to.kind == kDecimal) {
    const int integer_digits = from.kind == kLong ? 20 : 10;
    return (from_integer || from.kind == kDecimal) && to.scale >= from.scale &&
           to.precision - to.scale >= (from_integer ? integer_digits : from.precision - from.scale);
  }
  return from.kind == to.kind || from.kind == kVoid ||
         (from_integer && to.kind > from.kind && to.kind <= kLong) ||
         (to.kind == kDouble && (from.kind == kFloat || (from_integer && from.kind != kLong))) ||
         (from.kind == kDate && to.kind == kTimestampNtz);
}

std::vector<ColumnPath> ParseColumnList(std::string_view text) {
  std::vector<ColumnPath> columns;
  std::string_view rest = Trim(text);
  char separator = ',';
  while (!Trim(text).empty()) {
    const std::optional<std::string> name = TakeName(rest);
    if (!name || (separator != ',' && separator != '.')) {
      throw Error(ErrorCode::kInvalidOption, fmt::format("'{}' is not a list of columns", text),
                  "Separate columns with commas, and put names that hold a comma or a dot in "
                  "backticks.");
    }
    if (separator == ',') columns.emplace_back();
    columns.back().push_back(*name);
    rest = Trim(rest);
    if (rest.empty()) break;
    separator = rest.front();
    rest.remove_prefix(1);
  }
  return columns;
}

std::string FormatColumn(const ColumnPath& path) {
  std::vector<std::string> parts(path.size());
  std::ranges::transform(path, parts.begin(), QuoteIfNeeded);
  return fmt::format("{}", fmt::join(parts, "."));
}

std::vector<std::string> FormatColumns(std::span<const ResolvedColumn> columns) {
  std::vector<std::string> names;
  for (const ResolvedColumn& column : columns) names.push_back(FormatColumn(column.path));
  return names;
}

const Field* FindColumn(const Field& schema, const ColumnPath& path, ResolvedColumn* resolved) {
  ResolvedColumn found;
  const Field* field = Follow(schema, path, &Field::name, found);
  if (resolved != nullptr) *resolved = std::move(found);
  return field;
}

bool IsWithin(const ColumnPath& column, const ColumnPath& root) {
  return root.size() <= column.size() &&
         std::equal(root.begin(), root.end(), column.begin(), EqualsIgnoreCase);
}

std::optional<ColumnPath> LogicalPath(const Field& schema, const ColumnPath& physical) {
  ResolvedColumn found;
  if (Follow(schema, physical, &Field::physical_name, found) == nullptr) return std::nullopt;
  return found.path;
}

ResolvedColumn ResolveColumn(const Field& schema, const ColumnPath& path) {
  const std::string dotted = fmt::format("{}", fmt::join(path, "."));
  // A shell eats backticks, so a.b also finds a column that is called "a.b".
  for (const ColumnPath& reading : {path, ColumnPath{dotted}}) {
    if (ResolvedColumn column; FindColumn(schema, reading, &column) != nullptr) return column;
  }
  const std::vector<std::string> names = FormatColumns(FlattenColumns(schema));
  throw Error(ErrorCode::kUnknownColumn, fmt::format("there is no column '{}'", dotted),
              names.empty() ? "" : fmt::format("The nearest is {}.", Nearest(dotted, names)));
}

std::vector<std::string> NamesOf(const Field& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema.children) names.push_back(field.name);
  return names;
}

std::vector<ResolvedColumn> FlattenColumns(const Field& schema) {
  std::vector<ResolvedColumn> columns;
  Flatten(schema, {}, columns);
  return columns;
}

std::vector<ResolvedColumn> ColumnsWithin(const Field& schema, const ColumnPath& root) {
  std::vector<ResolvedColumn> columns = FlattenColumns(schema);
  std::erase_if(columns,
                [&](const ResolvedColumn& column) { return !IsWithin(column.path, root); });
  return columns;
}

}  // namespace laketile
