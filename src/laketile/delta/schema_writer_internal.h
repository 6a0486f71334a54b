#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "laketile/delta/schema.h"

namespace laketile {

/// Keys of a field's metadata.
namespace field_key {
inline constexpr std::string_view kComment = "comment";
inline constexpr std::string_view kCharType = "__CHAR_VARCHAR_TYPE_STRING";
inline constexpr std::string_view kDefault = "CURRENT_DEFAULT";
inline constexpr std::string_view kGeneration = "delta.generationExpression";
inline constexpr std::string_view kInvariant = "delta.invariants";
inline constexpr std::string_view kIdentityStart = "delta.identity.start";
inline constexpr std::string_view kIdentityStep = "delta.identity.step";
inline constexpr std::string_view kIdentityMark = "delta.identity.highWaterMark";
inline constexpr std::string_view kIdentityMayBeGiven = "delta.identity.allowExplicitInsert";
inline constexpr std::string_view kMappedName = "delta.columnMapping.physicalName";
inline constexpr std::string_view kMappedId = "delta.columnMapping.id";
}  // namespace field_key

[[nodiscard]] inline bool IsGenerated(const Field& field) {
  return field.metadata.contains(field_key::kGeneration);
}
[[nodiscard]] inline bool IsIdentity(const Field& field) {
  return field.metadata.contains(field_key::kIdentityStart);
}

/// A string in the field's metadata, or the JSON of another value there.
[[nodiscard]] std::optional<std::string> MetadataText(const Field& field, std::string_view key);

void SetMetadata(Field& field, std::string_view key, std::string_view text);
void SetMetadata(Field& field, std::string_view key, int64_t number);

/// The SQL of the field's invariant, if it has one. Throws Error(kCorruptLog).
[[nodiscard]] std::optional<std::string> InvariantOf(const Field& field);

/// A `schemaString`, which ParseSchema reads back.
[[nodiscard]] std::string FormatSchema(const Field& schema);

/// As in SQL, such as "array<struct<a:long>>".
[[nodiscard]] std::string TypeName(const Field& field);

/// Each top-level column as its name and its type.
[[nodiscard]] std::vector<std::string> DescribeColumns(const Field& schema);

}  // namespace laketile
