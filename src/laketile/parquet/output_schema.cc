#include <fmt/format.h>

#include <algorithm>

#include "laketile/base/error.h"
#include "laketile/delta/value_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/parquet/output_schema_internal.h"

namespace laketile {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using Physical = parquet::Type;

struct Storage {
  Physical::type physical;
  std::shared_ptr<const LogicalType> logical = LogicalType::None();
};

Storage StorageOf(const Type& type) {
  constexpr int kMaxInt32Digits = 9;
  switch (type.kind) {
    case TypeKind::kBoolean: return {Physical::BOOLEAN};
    case TypeKind::kByte: return {Physical::INT32, LogicalType::Int(8, true)};
    case TypeKind::kShort: return {Physical::INT32, LogicalType::Int(16, true)};
    case TypeKind::kInteger:
    case TypeKind::kYearMonthInterval: return {Physical::INT32};
    case TypeKind::kLong:
    case TypeKind::kDayTimeInterval: return {Physical::INT64};
    case TypeKind::kFloat: return {Physical::FLOAT};
    case TypeKind::kDouble: return {Physical::DOUBLE};
    case TypeKind::kDate: return {Physical::INT32, LogicalType::Date()};
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return {Physical::INT64, LogicalType::Timestamp(type.kind == TypeKind::kTimestamp,
                                                      LogicalType::TimeUnit::MICROS)};
    case TypeKind::kString: return {Physical::BYTE_ARRAY, LogicalType::String()};
    case TypeKind::kDecimal: {
      const auto logical = LogicalType::Decimal(type.precision, type.scale);
      if (IsText(type)) return {Physical::FIXED_LEN_BYTE_ARRAY, logical};
      return {type.precision <= kMaxInt32Digits ? Physical::INT32 : Physical::INT64, logical};
    }
    default: return {Physical::BYTE_ARRAY};
  }
}

[[noreturn]] void RefuseVoid(const ColumnPath& column) {
  throw Error(ErrorCode::kUnsupportedFeature,
              fmt::format("{} holds nothing but the type void, which Parquet cannot store",
                          column.empty() ? "the table" : FormatColumn(column)),
              "Give it a real type.");
}

NodePtr MakeNode(const Field& field, Repetition::type repetition, Leaf place, bool in_column,
                 std::vector<Leaf>& leaves);

Leaf Step(Leaf place, size_t child) {
  place.steps.push_back({.child = child});
  return place;
}

// Void fields are never written.
NodeVector MakeMembers(const Field& parent, const Leaf& place, bool in_column,
                       std::vector<Leaf>& leaves) {
  NodeVector nodes;
  for (const Field& field : parent.children) {
    if (field.type.kind == TypeKind::kVoid) continue;
    nodes.push_back(MakeNode(field, Repetition::OPTIONAL,
                             Step(place, &field - parent.children.data()), in_column, leaves));
  }
  if (nodes.empty()) RefuseVoid(place.column);
  return nodes;
}

// `place` has the levels and the column of the parent. `in_column` says that the column is
// settled, because an array, a map or a variant lies above.
NodePtr MakeNode(const Field& field, Repetition::type repetition, Leaf place, bool in_column,
                 std::vector<Leaf>& leaves) {
  place.steps.back().is_optional = repetition == Repetition::OPTIONAL;
  if (repetition == Repetition::OPTIONAL) ++place.max_definition;
  if (!in_column) {
    place.column.push_back(field.name);
    place.column_definition = place.max_definition;
  }
  const TypeKind kind = field.type.kind;
  if (kind == TypeKind::kVoid) RefuseVoid(place.column);
  const int id = field.id.value_or(-1);
  const auto group = [&](const NodeVector& members, std::shared_ptr<const LogicalType> logical) {
    return GroupNode::Make(field.physical_name(), repetition, members, std::move(logical), id);
  };
  if (kind == TypeKind::kStruct) {
    return group(MakeMembers(field, place, in_column, leaves), nullptr);
  }
  if (kind == TypeKind::kVariant) {
    NodeVector parts;
    for (const Field& part : VariantParts().children) {
      parts.push_back(
          MakeNode(part, Repetition::REQUIRED, Step(place, parts.size()), true, leaves));
    }
    // With no annotation, which older readers reject; the table's schema says what it is.
    return group(parts, nullptr);
  }
  if (kind == TypeKind::kArray || kind == TypeKind::kMap) {
    ++place.max_definition;
    ++place.max_repetition;
    const bool is_map = kind == TypeKind::kMap;
    NodeVector entry;
    for (const Field& child : field.children) {
      const bool is_key = is_map && entry.empty();
      entry.push_back(MakeNode(child, is_key ? Repetition::REQUIRED : Repetition::OPTIONAL,
                               Step(place, entry.size()), true, leaves));
    }
    return group({GroupNode::Make(is_map ? "key_value" : "list", Repetition::REPEATED, entry)},
                 is_map ? LogicalType::Map() : LogicalType::List());
  }
  const Storage storage = StorageOf(field.type);
  place.type = field.type;
  place.physical = storage.physical;
  const bool is_fixed = storage.physical == Physical::FIXED_LEN_BYTE_ARRAY;
  place.fixed_bytes = is_fixed ? kWideDecimalBytes : 0;
  leaves.push_back(std::move(place));
  return parquet::schema::PrimitiveNode::Make(field.physical_name(), repetition, storage.logical,
                                              storage.physical,
                                              is_fixed ? int{kWideDecimalBytes} : -1, id);
}

Leaf VerbatimLeaf(const parquet::ColumnDescriptor& column) {
  if (column.max_definition_level() > 2 * kMaxSchemaDepth) {
    throw Error(ErrorCode::kUnsupportedFeature,
                fmt::format("it nests deeper than the limit of {} levels", kMaxSchemaDepth));
  }
  Leaf leaf{.type = {.kind = TypeKind::kBinary},
            .physical = column.physical_type(),
            .max_definition = static_cast<uint8_t>(column.max_definition_level()),
            .max_repetition = static_cast<uint8_t>(column.max_repetition_level()),
            .column = column.path()->ToDotVector(),
            .order = column.sort_order()};
  const parquet::LogicalType& logical = *column.logical_type();
  switch (leaf.physical) {
    case Physical::BOOLEAN: leaf.type.kind = TypeKind::kBoolean; break;
    case Physical::INT32: leaf.type.kind = TypeKind::kInteger; break;
    case Physical::INT64: leaf.type.kind = TypeKind::kLong; break;
    case Physical::FLOAT: leaf.type.kind = TypeKind::kFloat; break;
    case Physical::DOUBLE: leaf.type.kind = TypeKind::kDouble; break;
    case Physical::INT96:
      leaf.fixed_bytes = sizeof(parquet::Int96);
      leaf.order = parquet::SortOrder::UNKNOWN;
      break;
    case Physical::FIXED_LEN_BYTE_ARRAY:
      leaf.fixed_bytes = column.type_length();
      if (logical.is_decimal() && leaf.fixed_bytes <= kWideDecimalBytes)
        leaf.type = {.kind = TypeKind::kDecimal, .precision = 38, .scale = column.type_scale()};
      break;
    default:
      if (logical.is_string()) leaf.type.kind = TypeKind::kString;
  }
  // Bounds are found by the order of bytes, which is that of no signed number.
  if (leaf.type.kind == TypeKind::kBinary && leaf.order != parquet::SortOrder::UNSIGNED)
    leaf.order = parquet::SortOrder::UNKNOWN;
  return leaf;
}

}  // namespace

OutputSchema::OutputSchema(const Field& data_schema) {
  descriptor_.Init(GroupNode::Make("schema", Repetition::REQUIRED,
                                   MakeMembers(data_schema, {}, false, leaves_)));
}

OutputSchema::OutputSchema(const parquet::SchemaDescriptor& verbatim) : is_verbatim_(true) {
  descriptor_.Init(verbatim.schema_root());
  for (int i = 0; i < descriptor_.num_columns(); ++i)
    leaves_.push_back(VerbatimLeaf(*descriptor_.Column(i)));
  if (leaves_.empty()) throw Error(ErrorCode::kUnsupportedFeature, "it has no columns");
}

std::vector<size_t> OutputSchema::LeavesWithin(const ColumnPath& column) const {
  std::vector<size_t> found;
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    if (IsWithin(leaves_[leaf].column, column)) found.push_back(leaf);
  }
  return found;
}

std::optional<size_t> OutputSchema::FindLeaf(const ColumnPath& column) const {
  const auto found = std::ranges::find(leaves_, column, &Leaf::column);
  if (found == leaves_.end()) return std::nullopt;
  return found - leaves_.begin();
}

}  // namespace laketile
