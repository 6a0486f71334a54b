#include <arrow/array.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/expr/type_parser_internal.h"
#include "laketile/ops/result_json.h"
#include "laketile/sql/result_rows_internal.h"

namespace laketile::sql {
namespace {

using enum TypeKind;

// Arrow takes a map as pairs, and no member that a struct lacks.
Json ForArrow(const Json& value, const Field& field) {
  if (value.is_null() || field.children.empty()) return value;
  Json parts = Json::array();
  if (field.type.kind == kStruct) {
    for (const Field& child : field.children)
      parts.push_back(ForArrow(
          value.is_array() ? value[parts.size()] : value.value(child.name, Json()), child));
    return parts;
  }
  for (const auto& [key, item] : value.items())
    parts.push_back(field.type.kind == kMap ? Json::array({key, item})
                                            : ForArrow(item, field.children[0]));
  return parts;
}

Relation RowsOf(const Field& schema, const Json& rows) {
  const Field list{.type = {kArray}, .children = {schema}};
  const ArrayPtr structs =
      Unwrap(arrow::json::ArrayFromJSONString(ArrowTypeOf(schema), Dump(ForArrow(rows, list))));
  return Held(schema, {Unwrap(arrow::RecordBatch::FromStructArray(structs))});
}

// Our results hold null only for a number or an object that is not there.
Field FieldOf(const std::string& name, const Json& value) {
  Field field{.name = name, .type = {value.is_number_float() ? kDouble : kLong}};
  if (value.is_boolean()) field.type = {kBoolean};
  if (value.is_string()) field.type = {kString};
  if (value.is_array())
    field = {.name = name,
             .type = {kArray},
             .children = {FieldOf("element", value.empty() ? Json("") : value[0])}};
  if (!value.is_object() || value.empty()) return field;
  field.type = {kStruct};
  for (const auto& [key, member] : value.items()) field.children.push_back(FieldOf(key, member));
  return field;
}

Json WithoutEmptyObjects(Json value) {
  if (value.is_object() && value.empty()) return nullptr;
  if (value.is_structured()) std::ranges::transform(value, value.begin(), WithoutEmptyObjects);
  return value;
}

Relation RowOf(const Json& object) {
  const Json row = WithoutEmptyObjects(object);
  return RowsOf(FieldOf("", row), Json::array({row}));
}

}  // namespace

Relation RowsOf(std::string_view columns, const Json& rows) {
  return RowsOf(ParseColumns(columns), rows);
}

Relation RowsOf(const RewriteResult& result) {
  Json metrics = Json::parse(ToJson(result));
  if (result.dry_run)
    return RowsOf("path STRING, size BIGINT, reason STRING", metrics["candidates"]);
  metrics.erase("path");
  return RowOf({{"path", result.path}, {"metrics", metrics}});
}

Relation RowsOf(const VacuumResult& result, const std::string& location) {
  Json rows = Json::array();
  if (!result.dry_run) rows.push_back(Json::array({location}));
  for (const FileInfo& file : result.dry_run ? result.files : std::span<const FileInfo>())
    rows.push_back(Json::array({location + '/' + file.name}));
  return RowsOf("path STRING", rows);
}

Relation RowsOf(const DetailResult& result) {
  return RowsOf(
      "format STRING, id STRING, name STRING, description STRING, location STRING, createdAt "
      "TIMESTAMP, "
      "lastModified TIMESTAMP, partitionColumns ARRAY<STRING>, clusteringColumns ARRAY<STRING>, "
      "numFiles BIGINT, "
      "sizeInBytes BIGINT, properties MAP<STRING, STRING>, minReaderVersion INT, minWriterVersion "
      "INT, "
      "tableFeatures ARRAY<STRING>",
      Json::array({Json::parse(ToJson(result))}));
}

Relation RowsOf(const HistoryResult& result) {
  return RowsOf(
      "version BIGINT, timestamp TIMESTAMP, userId STRING, userName STRING, operation STRING, "
      "operationParameters MAP<STRING, STRING>, readVersion BIGINT, isolationLevel STRING, "
      "isBlindAppend BOOLEAN, "
      "operationMetrics MAP<STRING, STRING>, userMetadata STRING, engineInfo STRING",
      Json::parse(ToJson(result)));
}

Relation RowsOf(const HealthResult& result) {
  // Our own members follow Fabric's.
  Json row = Json::parse(ToJson(result));
  row.erase(row.find("needsWork"), row.end());
  return RowOf(row);
}

Relation RowsOf(const ChangeResult& result, bool is_merge) {
  Json row = {
      {"num_affected_rows", result.updated_rows + result.deleted_rows + result.inserted_rows}};
  if (is_merge)
    row.update({{"num_updated_rows", result.updated_rows},
                {"num_deleted_rows", result.deleted_rows},
                {"num_inserted_rows", result.inserted_rows}});
  return RowOf(row);
}

}  // namespace laketile::sql
