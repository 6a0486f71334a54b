#pragma once

#include <optional>
#include <vector>

#include "laketile/delta/row_tracking_internal.h"
#include "laketile/parquet/input_file_internal.h"

namespace laketile {

/// The columns of a table's data files: its own, and those that its features add from the log.
class FileColumns {
 public:
  /// Throws Error if the table cannot be written.
  explicit FileColumns(const Snapshot& snapshot);

  [[nodiscard]] const OutputSchema& schema() const { return schema_; }

  /// The columns of a file whose rows are all new, and so have no ids to keep.
  [[nodiscard]] const Field& new_row_columns() const { return new_row_columns_; }

  /// What the table's features ask each file to be tagged with.
  [[nodiscard]] StringMap Tags() const;

  /// What the log adds to the rows of `file`.
  [[nodiscard]] std::vector<Fill> FillsFor(const DataFile& file) const;

  /// Whether an input file holds data that the table has dropped.
  [[nodiscard]] bool HasDroppedColumns(const InputSchema& input) const;

 private:
  [[nodiscard]] Field NewRowColumns(const Snapshot& snapshot) const;
  [[nodiscard]] Field WithRowIds(Field schema) const;

  std::optional<RowIdColumns> row_ids_;
  std::vector<ResolvedColumn> partition_columns_;
  int iceberg_version_;
  bool holds_partition_columns_;
  Field new_row_columns_;
  OutputSchema schema_;
};

}  // namespace laketile
