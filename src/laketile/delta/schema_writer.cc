#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/action_writer_internal.h"
#include "laketile/delta/schema_writer_internal.h"

namespace laketile {
namespace {

std::string FormatMember(const Field& field) {
  std::vector<std::string> metadata;
  for (const auto& [key, json] : field.metadata) metadata.push_back(JsonString(key) + ':' + json);
  return fmt::format(R"({{"name":{},"type":{},"nullable":{},"metadata":{{{}}}}})",
                     JsonString(field.name), FormatSchema(field), field.nullable,
                     fmt::join(metadata, ","));
}

}  // namespace

std::optional<std::string> MetadataText(const Field& field, std::string_view key) {
  const auto found = field.metadata.find(key);
  if (found == field.metadata.end()) return std::nullopt;
  if (!found->second.starts_with('"')) return found->second;
  return nlohmann::json::parse(found->second).get<std::string>();
}

void SetMetadata(Field& field, std::string_view key, std::string_view text) {
  if (!IsValidUtf8(text)) {
    throw Error(ErrorCode::kInvalidOption,
                fmt::format("the {} of column {} is not UTF-8", key, field.name));
  }
  field.metadata[std::string(key)] = JsonString(text);
}

void SetMetadata(Field& field, std::string_view key, int64_t number) {
  field.metadata[std::string(key)] = std::to_string(number);
}

std::optional<std::string> InvariantOf(const Field& field) {
  const std::optional<std::string> json = MetadataText(field, field_key::kInvariant);
  if (!json) return std::nullopt;
  try {
    return nlohmann::json::parse(*json).at("expression").at("expression").get<std::string>();
  } catch (const nlohmann::json::exception&) {
    throw Error(ErrorCode::kCorruptLog,
                fmt::format("the invariant of column {} holds no expression", field.name),
                "Repair the schema with the engine that wrote it.");
  }
}

std::string FormatSchema(const Field& schema) {
  if (!schema.spelling.empty()) return schema.spelling;
  const std::vector<Field>& children = schema.children;
  std::vector<std::string> members;
  switch (schema.type.kind) {
    case TypeKind::kStruct:
      std::ranges::transform(children, std::back_inserter(members), FormatMember);
      return fmt::format(R"({{"type":"struct","fields":[{}]}})", fmt::join(members, ","));
    case TypeKind::kArray:
      return fmt::format(R"({{"type":"array","elementType":{},"containsNull":{}}})",
                         FormatSchema(children[0]), children[0].nullable);
    case TypeKind::kMap:
      return fmt::format(R"({{"type":"map","keyType":{},"valueType":{},"valueContainsNull":{}}})",
                         FormatSchema(children[0]), FormatSchema(children[1]),
                         children[1].nullable);
    case TypeKind::kYearMonthInterval: return R"("interval year to month")";
    case TypeKind::kDayTimeInterval: return R"("interval day to second")";
    default: return JsonString(TypeName(schema.type));
  }
}

std::string TypeName(const Field& field) {
  if (field.children.empty()) return TypeName(field.type);
  std::vector<std::string> parts;
  for (const Field& child : field.children) {
    const bool is_named = field.type.kind == TypeKind::kStruct;
    parts.push_back((is_named ? FormatColumn({child.name}) + ':' : "") + TypeName(child));
  }
  return fmt::format("{}<{}>", TypeName(field.type), fmt::join(parts, ","));
}

std::vector<std::string> DescribeColumns(const Field& schema) {
  std::vector<std::string> columns;
  for (const Field& field : schema.children)
    columns.push_back(FormatColumn({field.name}) + ' ' + TypeName(field));
  return columns;
}

}  // namespace laketile
