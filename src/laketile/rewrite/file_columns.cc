#include <algorithm>

#include "laketile/base/text_internal.h"
#include "laketile/delta/features_internal.h"
#include "laketile/delta/statistics_internal.h"
#include "laketile/rewrite/file_columns_internal.h"

namespace laketile {

FileColumns::FileColumns(const Snapshot& snapshot)
    : row_ids_(ReadRowIdColumns(snapshot)),
      partition_columns_(snapshot.PartitionColumns()),
      iceberg_version_(IcebergCompatVersion(snapshot)),
      holds_partition_columns_(iceberg_version_ > 0 ||
                               HasFeature(snapshot.protocol, "materializePartitionColumns")),
      new_row_columns_(NewRowColumns(snapshot)),
      schema_(WithRowIds(new_row_columns_)) {}

StringMap FileColumns::Tags() const {
  if (iceberg_version_ < 2) return {};
  return {{"ICEBERG_COMPAT_VERSION", std::to_string(iceberg_version_)}};
}

Field FileColumns::NewRowColumns(const Snapshot& snapshot) const {
  Field schema = snapshot.DataSchema();
  if (holds_partition_columns_) {
    for (const ResolvedColumn& column : partition_columns_)
      schema.children.push_back(*FindColumn(snapshot.schema, column.path));
  }
  return schema;
}

Field FileColumns::WithRowIds(Field schema) const {
  if (row_ids_) {
    for (const std::string& name : {row_ids_->id, row_ids_->commit_version})
      schema.children.push_back({.name = name, .type = {.kind = TypeKind::kLong}});
  }
  return schema;
}

std::vector<Fill> FileColumns::FillsFor(const DataFile& file) const {
  std::vector<Fill> fills;
  const auto fill = [&](const ColumnPath& column, auto value, bool counts) {
    const std::optional<size_t> leaf = schema_.FindLeaf(column);
    if (leaf && value) fills.push_back({.leaf = *leaf, .value = *value, .counts = counts});
  };
  if (holds_partition_columns_) {
    for (const ResolvedColumn& column : partition_columns_)
      fill(column.path, ParsePartitionValue(file, column), false);
  }
  if (row_ids_) {
    fill({row_ids_->id}, file.base_row_id, true);
    fill({row_ids_->commit_version}, file.default_row_commit_version, false);
  }
  return fills;
}

bool FileColumns::HasDroppedColumns(const InputSchema& input) const {
  const parquet::SchemaDescriptor& columns = *input.footer->schema();
  std::vector<bool> is_read(columns.num_columns());
  for (const LeafSource& source : input.sources) {
    if (source.has_values) is_read[source.leaf] = true;
  }
  for (int leaf = 0; leaf < columns.num_columns(); ++leaf) {
    if (is_read[leaf]) continue;
    // Spark writes these too, and they hold nothing that the log does not.
    const std::string& name = columns.GetColumnRoot(leaf)->name();
    const auto is_named = [&](const ResolvedColumn& column) {
      return EqualsIgnoreCase(column.physical[0], name);
    };
    if (name != "_change_type" && std::ranges::none_of(partition_columns_, is_named)) return true;
  }
  return false;
}

}  // namespace laketile
