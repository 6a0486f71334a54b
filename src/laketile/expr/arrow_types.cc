#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/util/decimal.h>

#include <arrow/array.h>
#include <arrow/scalar.h>
#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/compute_internal.h"
#include "laketile/base/error.h"
#include "laketile/expr/arrow_types_internal.h"

namespace laketile {
namespace {

template <class Builder, class T>
void Append(arrow::ArrayBuilder& builder, T value) {
  Check(dynamic_cast<Builder&>(builder).Append(static_cast<Builder::value_type>(value)));
}

void AppendDecimal(Int128 unscaled, arrow::ArrayBuilder& builder) {
  const arrow::Decimal128 decimal(static_cast<int64_t>(unscaled >> 64U),
                                  static_cast<uint64_t>(unscaled));
  Check(dynamic_cast<arrow::Decimal128Builder&>(builder).Append(decimal));
}

}  // namespace

std::shared_ptr<arrow::DataType> ArrowTypeOf(const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean: return arrow::boolean();
    case TypeKind::kByte: return arrow::int8();
    case TypeKind::kShort: return arrow::int16();
    case TypeKind::kInteger:
    case TypeKind::kYearMonthInterval: return arrow::int32();
    case TypeKind::kLong: return arrow::int64();
    case TypeKind::kDayTimeInterval: return arrow::duration(arrow::TimeUnit::MICRO);
    case TypeKind::kFloat: return arrow::float32();
    case TypeKind::kDouble: return arrow::float64();
    case TypeKind::kDate: return arrow::date32();
    case TypeKind::kTimestamp: return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case TypeKind::kTimestampNtz: return arrow::timestamp(arrow::TimeUnit::MICRO);
    case TypeKind::kString: return arrow::utf8();
    case TypeKind::kBinary: return arrow::binary();
    case TypeKind::kDecimal: return arrow::decimal128(type.precision, type.scale);
    default: return arrow::null();
  }
}

void AppendValue(const Type& type, const Value& value, arrow::ArrayBuilder& builder) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (type.kind == TypeKind::kDecimal) return AppendDecimal(UnpackWideDecimal(*text), builder);
    return Check(dynamic_cast<arrow::BinaryBuilder&>(builder).Append(*text));
  }
  const Number number = std::get<Number>(value);
  switch (type.kind) {
    case TypeKind::kBoolean: return Append<arrow::BooleanBuilder>(builder, number);
    case TypeKind::kByte: return Append<arrow::Int8Builder>(builder, number);
    case TypeKind::kShort: return Append<arrow::Int16Builder>(builder, number);
    case TypeKind::kInteger:
    case TypeKind::kYearMonthInterval: return Append<arrow::Int32Builder>(builder, number);
    case TypeKind::kFloat:
      return Append<arrow::FloatBuilder>(builder, NumberToFloating(type, number));
    case TypeKind::kDouble:
      return Append<arrow::DoubleBuilder>(builder, NumberToFloating(type, number));
    case TypeKind::kDate: return Append<arrow::Date32Builder>(builder, number);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz: return Append<arrow::TimestampBuilder>(builder, number);
    case TypeKind::kDayTimeInterval: return Append<arrow::DurationBuilder>(builder, number);
    case TypeKind::kDecimal: return AppendDecimal(number, builder);
    default: return Append<arrow::Int64Builder>(builder, number);
  }
}

std::shared_ptr<arrow::DataType> ArrowTypeOf(const Field& field) {
  switch (field.type.kind) {
    case TypeKind::kVariant: return ArrowTypeOf(VariantParts());
    case TypeKind::kStruct: return arrow::struct_(ArrowSchemaOf(field)->fields());
    case TypeKind::kArray:
      return arrow::list(arrow::field("element", ArrowTypeOf(field.children[0])));
    case TypeKind::kMap:
      return arrow::map(ArrowTypeOf(field.children[0]), ArrowTypeOf(field.children[1]));
    default: return ArrowTypeOf(field.type);
  }
}

std::shared_ptr<arrow::Schema> ArrowSchemaOf(const Field& schema) {
  arrow::FieldVector fields;
  for (const Field& field : schema.children)
    fields.push_back(arrow::field(field.name, ArrowTypeOf(field)));
  return arrow::schema(std::move(fields));
}

const Field& VariantParts() {
  static const Field kParts{
      .type = {.kind = TypeKind::kStruct},
      .children = {{.name = "value", .type = {.kind = TypeKind::kBinary}, .nullable = false},
                   {.name = "metadata", .type = {.kind = TypeKind::kBinary}, .nullable = false}}};
  return kParts;
}

std::shared_ptr<arrow::Array> Repeated(const Type& type, const std::optional<Value>& value,
                                       int64_t rows) {
  if (!value) return Unwrap(arrow::MakeArrayOfNull(ArrowTypeOf(type), rows));
  const auto builder = Unwrap(arrow::MakeBuilder(ArrowTypeOf(type)));
  AppendValue(type, *value, *builder);
  return AsArray(Unwrap(Unwrap(builder->Finish())->GetScalar(0)), rows);
}

int32_t CheckedOffset(int64_t offset) {
  if (std::in_range<int32_t>(offset)) return static_cast<int32_t>(offset);
  throw Error(ErrorCode::kUnsupportedFeature,
              "one column of a few rows is over the limit of 2 GiB");
}

}  // namespace laketile
