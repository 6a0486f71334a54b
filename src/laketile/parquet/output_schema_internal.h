#pragma once

#include <parquet/schema.h>

#include <cstdint>
#include <string>
#include <vector>

#include "laketile/delta/schema.h"

namespace laketile {

/// One Parquet column of the files that we write.
struct Leaf {
  struct Step {
    size_t child = 0;
    bool is_optional = true;
  };

  Type type;
  parquet::Type::type physical = parquet::Type::UNDEFINED;
  uint8_t max_definition = 0;
  uint8_t max_repetition = 0;
  /// The column that statistics know it by: itself, or the array, map or variant around it.
  ColumnPath column;
  /// Below this definition level, that column is null.
  uint8_t column_definition = 0;
  /// The way down to it from the top of the schema.
  std::vector<Step> steps;
  /// The length of each value, if they are bytes of a fixed one.
  size_t fixed_bytes = 0;
  /// How readers compare its bounds.
  parquet::SortOrder::type order = parquet::SortOrder::SIGNED;
};

/// The Parquet schema for a table's data columns. Whatever Parquet lets be optional is, since
/// tables do hold nulls in fields that their schema calls required.
class OutputSchema {
 public:
  /// Throws Error(kUnsupportedFeature) if Parquet cannot hold the schema.
  explicit OutputSchema(const Field& data_schema);
  /// Another file's schema as it is. Each leaf has the type of its storage, whatever that means.
  explicit OutputSchema(const parquet::SchemaDescriptor& verbatim);
  OutputSchema(const OutputSchema&) = delete;
  OutputSchema& operator=(const OutputSchema&) = delete;

  [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }
  [[nodiscard]] const parquet::SchemaDescriptor& descriptor() const { return descriptor_; }

  [[nodiscard]] bool is_verbatim() const { return is_verbatim_; }
  /// The first leaf of a column; empty for a void one, which has none.
  [[nodiscard]] std::optional<size_t> FindLeaf(const ColumnPath& column) const;

  /// All leaves of a column, or of the columns in a struct.
  [[nodiscard]] std::vector<size_t> LeavesWithin(const ColumnPath& column) const;

 private:
  std::vector<Leaf> leaves_;
  parquet::SchemaDescriptor descriptor_;
  bool is_verbatim_ = false;
};

}  // namespace laketile
