#include <arrow/array.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include <array>
#include <bit>
#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/action_reader_internal.h"
#include "laketile/delta/action_writer_internal.h"
#include "laketile/delta/value_internal.h"
#include "laketile/log/checkpoint_record_internal.h"
#include "laketile/parquet/calendar_internal.h"

namespace laketile {
namespace {

using arrow::Type;

template <class Array>
const Array& As(const arrow::Array& array) {
  // Strings are binary too. A dynamic_cast would take longer than all else that a row needs.
  const Type::type type = array.type_id() == Type::STRING ? Type::BINARY : array.type_id();
  // NOLINTNEXTLINE(*-static-cast-downcast)
  if (type == Array::TypeClass::type_id) return static_cast<const Array&>(array);
  throw Error(ErrorCode::kCorruptLog,
              fmt::format("a column has the unexpected type {}", array.type()->name()));
}

std::string StringAt(const arrow::Array& array, int64_t row) {
  return As<arrow::BinaryArray>(array).GetString(row);
}

int64_t IntegerAt(const arrow::Array& array, int64_t row) {
  switch (array.type_id()) {
    case Type::INT8: return As<arrow::Int8Array>(array).Value(row);
    case Type::INT16: return As<arrow::Int16Array>(array).Value(row);
    case Type::INT32: return As<arrow::Int32Array>(array).Value(row);
    default: return As<arrow::Int64Array>(array).Value(row);
  }
}

// Ancient bounds are left out, since the checkpoint may be in Spark's legacy calendar.
std::optional<std::string> DateOrTimeText(const ColumnTree& column, int64_t row) {
  const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(column.array->type().get());
  if (timestamp != nullptr && timestamp->unit() != arrow::TimeUnit::MICRO) return std::nullopt;
  laketile::Type type{.kind = TypeKind::kDate};
  if (timestamp != nullptr)
    type.kind = timestamp->timezone().empty() && !column.is_int96 ? TypeKind::kTimestampNtz
                                                                  : TypeKind::kTimestamp;
  const Number value = timestamp != nullptr ? As<arrow::TimestampArray>(*column.array).Value(row)
                                            : As<arrow::Date32Array>(*column.array).Value(row);
  return IsAncient(type, value) ? std::nullopt : FormatValue(type, value);
}

// A statistic as the log's JSON would have it. Empty for what JSON cannot hold.
std::optional<std::string> JsonAt(const ColumnTree& column, int64_t row) {
  const auto quoted = [](const std::optional<std::string>& text) {
    return text && IsValidUtf8(*text) ? std::optional(JsonString(*text)) : std::nullopt;
  };
  const auto floating = [](double value) {
    const laketile::Type type{.kind = TypeKind::kDouble};
    return FormatValue(type, FloatingToNumber(type, value));
  };
  const arrow::Array& array = *column.array;
  if (array.IsNull(row)) return std::nullopt;
  switch (array.type_id()) {
    case Type::BOOL: return As<arrow::BooleanArray>(array).Value(row) ? "true" : "false";
    case Type::INT8:
    case Type::INT16:
    case Type::INT32:
    case Type::INT64: return std::to_string(IntegerAt(array, row));
    case Type::FLOAT: return floating(As<arrow::FloatArray>(array).Value(row));
    case Type::DOUBLE: return floating(As<arrow::DoubleArray>(array).Value(row));
    case Type::DECIMAL128: return As<arrow::Decimal128Array>(array).FormatValue(row);
    case Type::STRING: return quoted(StringAt(array, row));
    case Type::TIMESTAMP:
    case Type::DATE32: return quoted(DateOrTimeText(column, row));
    case Type::STRUCT: {
      std::vector<std::string> members;
      for (const ColumnTree& child : column.children) {
        if (const auto json = JsonAt(child, row))
          members.push_back(JsonString(child.name) + ':' + *json);
      }
      return fmt::format("{{{}}}", fmt::join(members, ","));
    }
    default: return std::nullopt;
  }
}

}  // namespace

ColumnTree::ColumnTree(const parquet::schema::Node& node, std::shared_ptr<arrow::Array> values)
    : name(node.name()), array(std::move(values)) {
  if (const auto* leaf = dynamic_cast<const parquet::schema::PrimitiveNode*>(&node))
    is_int96 = leaf->physical_type() == parquet::Type::INT96;
  if (array->type_id() != arrow::Type::STRUCT) return;
  const auto& group = dynamic_cast<const parquet::schema::GroupNode&>(node);
  for (int i = 0; i < array->num_fields(); ++i) {
    children.emplace_back(*group.field(group.FieldIndex(array->type()->field(i)->name())),
                          As<arrow::StructArray>(*array).field(i));
  }
}

std::optional<std::string> ArrowRecord::String(std::string_view name) const {
  const ColumnTree* column = Find(name);
  return column != nullptr ? std::optional(StringAt(*column->array, row_)) : std::nullopt;
}

std::optional<int64_t> ArrowRecord::Integer(std::string_view name) const {
  const ColumnTree* column = Find(name);
  return column != nullptr ? std::optional(IntegerAt(*column->array, row_)) : std::nullopt;
}

std::optional<bool> ArrowRecord::Boolean(std::string_view name) const {
  const ColumnTree* column = Find(name);
  if (column == nullptr) return std::nullopt;
  return As<arrow::BooleanArray>(*column->array).Value(row_);
}

std::vector<std::string> ArrowRecord::List(std::string_view name) const {
  std::vector<std::string> items;
  if (const ColumnTree* column = Find(name)) {
    const auto& list = As<arrow::ListArray>(*column->array);
    for (int64_t i = list.value_offset(row_); i < list.value_offset(row_ + 1); ++i) {
      items.push_back(StringAt(*list.values(), i));
    }
  }
  return items;
}

StringMap ArrowRecord::Map(std::string_view name) const {
  StringMap entries;
  if (const ColumnTree* column = Find(name)) {
    const auto& map = As<arrow::MapArray>(*column->array);
    for (int64_t i = map.value_offset(row_); i < map.value_offset(row_ + 1); ++i) {
      auto& value = entries[StringAt(*map.keys(), i)];
      if (map.items()->IsValid(i)) value = StringAt(*map.items(), i);
    }
  }
  return entries;
}

std::string ArrowRecord::ParsedStats() const {
  const ColumnTree* column = Find("stats_parsed");
  return column != nullptr ? JsonAt(*column, row_).value_or("") : "";
}

void ArrowRecord::Child(std::string_view name,
                        const std::function<void(const Record&)>& visit) const {
  if (const ColumnTree* column = Find(name)) visit(ArrowRecord(*column, row_, *maps_));
}

const ColumnTree* ArrowRecord::Find(std::string_view name) const {
  const auto found = std::ranges::find(columns_->children, name, &ColumnTree::name);
  return found != columns_->children.end() && found->array->IsValid(row_) ? &*found : nullptr;
}

SharedText ArrowRecord::ShareString(std::string_view name) const {
  const ColumnTree* column = Find(name);
  if (column == nullptr) return {};
  return {As<arrow::BinaryArray>(*column->array).GetView(row_), column->array};
}

SharedMap ArrowRecord::ShareMap(std::string_view name) const {
  const ColumnTree* column = Find(name);
  if (column == nullptr) return {};
  const auto& map = As<arrow::MapArray>(*column->array);
  if (map.value_length(row_) == 0) return {};
  std::string& spelling = maps_->spelling;
  spelling.clear();
  for (const arrow::Array* part : {map.keys().get(), map.items().get()}) {
    const auto& texts = As<arrow::BinaryArray>(*part);
    for (int64_t i = map.value_offset(row_); i < map.value_offset(row_ + 1); ++i) {
      const auto length =
          std::bit_cast<std::array<char, 4>>(texts.IsValid(i) ? texts.value_length(i) : -1);
      spelling.append(length.data(), length.size()).append(texts.GetView(i));
    }
  }
  const auto [known, is_new] = maps_->by_spelling.try_emplace(spelling);
  if (is_new) known->second = Map(name);
  return known->second;
}

}  // namespace laketile
