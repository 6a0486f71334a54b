#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace laketile {

enum class TypeKind : uint8_t {
  kBoolean,
  kByte,
  kShort,
  kInteger,
  kLong,
  kFloat,
  kDouble,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kString,
  kBinary,
  kVariant,
  kVoid,
  kDecimal,
  kYearMonthInterval,
  kDayTimeInterval,
  kStruct,
  kArray,
  kMap,
};

/// A type without its children.
struct Type {
  TypeKind kind = TypeKind::kVoid;
  int precision = 0;
  int scale = 0;

  bool operator==(const Type&) const = default;
};

/// A step by which a column's type was changed without rewriting its files.
struct TypeChange {
  Type from;
  Type to;
};

/// A column, a part of one, or the whole schema.
struct Field {
  std::string name;
  Type type;
  /// A struct's fields, an array's element, or a map's key and value.
  std::vector<Field> children;
  /// Strings here compare by a collation, not by their bytes.
  bool collated = false;
  bool nullable = true;
  /// The JSON of its type, where `type` does not tell all of it.
  std::string spelling;
  /// The JSON of each value.
  std::map<std::string, std::string, std::less<>> metadata;
  /// Of this field, or of the elements, keys and values within it.
  std::vector<TypeChange> type_changes;
  /// Set under column mapping, where it is the name in files, statistics and partition values.
  std::optional<std::string> mapped_name;
  /// Its Parquet field id, under column mapping.
  std::optional<int32_t> id;

  [[nodiscard]] const std::string& physical_name() const {
    return mapped_name ? *mapped_name : name;
  }
};

/// The names that lead from the schema through structs to a column.
using ColumnPath = std::vector<std::string>;

struct ResolvedColumn {
  /// Spelled as in the schema.
  ColumnPath path;
  /// Spelled as in files and statistics.
  ColumnPath physical;
  Type type;
  bool collated = false;
};

/// How the columns of a data file are matched to the table's.
enum class ColumnMapping : uint8_t { kNone, kName, kId };

inline constexpr int kMaxSchemaDepth = 100;

/// Parses a `schemaString`. Throws Error(kCorruptLog) or, for an unknown type,
/// Error(kUnsupportedFeature).
[[nodiscard]] Field ParseSchema(std::string_view json,
                                ColumnMapping mapping = ColumnMapping::kNone);

[[nodiscard]] std::string TypeName(const Type& type);

/// Whether Delta keeps a minimum and a maximum for it, which also makes it fit to be a key.
[[nodiscard]] bool HasBounds(const Type& type);

/// Whether the protocol's type widening allows it.
[[nodiscard]] bool IsWidening(const TypeChange& change);

/// Reads "a, s.b, `odd.name`". Throws Error(kInvalidOption).
[[nodiscard]] std::vector<ColumnPath> ParseColumnList(std::string_view text);

/// Quotes as Spark does, only the parts that need it.
[[nodiscard]] std::string FormatColumn(const ColumnPath& path);
[[nodiscard]] std::vector<std::string> FormatColumns(std::span<const ResolvedColumn> columns);

/// Matches without regard to case; null if there is no such column.
[[nodiscard]] const Field* FindColumn(const Field& schema, const ColumnPath& path,
                                      ResolvedColumn* resolved = nullptr);

/// Whether `column` is `root` or a field within it, without regard to case.
[[nodiscard]] bool IsWithin(const ColumnPath& column, const ColumnPath& root);

/// The path in the schema of the column that files know by `physical`, if there is one.
[[nodiscard]] std::optional<ColumnPath> LogicalPath(const Field& schema,
                                                    const ColumnPath& physical);

/// Throws Error(kUnknownColumn), with the nearest name.
[[nodiscard]] ResolvedColumn ResolveColumn(const Field& schema, const ColumnPath& path);

/// Of the top-level columns.
[[nodiscard]] std::vector<std::string> NamesOf(const Field& schema);

/// Every column that is not a struct, depth first. An array or a map counts as one.
[[nodiscard]] std::vector<ResolvedColumn> FlattenColumns(const Field& schema);

/// Those of them that are `root`, or fields within it.
[[nodiscard]] std::vector<ResolvedColumn> ColumnsWithin(const Field& schema,
                                                        const ColumnPath& root);

}  // namespace laketile
