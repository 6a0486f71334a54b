#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "laketile/delta/value_internal.h"

namespace laketile {

/// For a type that has no children.
[[nodiscard]] std::shared_ptr<arrow::DataType> ArrowTypeOf(const Type& type);

/// `builder` is of ArrowTypeOf(type).
void AppendValue(const Type& type, const Value& value, arrow::ArrayBuilder& builder);

/// With names as the schema has them. A variant is a struct of its value and its metadata.
[[nodiscard]] std::shared_ptr<arrow::DataType> ArrowTypeOf(const Field& field);
[[nodiscard]] std::shared_ptr<arrow::Schema> ArrowSchemaOf(const Field& schema);

/// A variant as the struct that holds it.
[[nodiscard]] const Field& VariantParts();

/// An array of `rows` times the value, or of nulls.
[[nodiscard]] std::shared_ptr<arrow::Array> Repeated(const Type& type,
                                                     const std::optional<Value>& value,
                                                     int64_t rows);

/// Throws Error(kUnsupportedFeature) past what Arrow's offsets can count.
[[nodiscard]] int32_t CheckedOffset(int64_t offset);

}  // namespace laketile
