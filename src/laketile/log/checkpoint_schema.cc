#include <arrow/type.h>

#include <algorithm>
#include <span>

#include "laketile/delta/statistics_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/log/checkpoint_schema_internal.h"

namespace laketile {
namespace {

using arrow::boolean;
using arrow::field;
using arrow::int32;
using arrow::int64;
using arrow::struct_;
using arrow::utf8;

// Nests columns, which come in the order of the schema, by their physical names from `depth` on.
arrow::FieldVector Nest(std::span<const ResolvedColumn> columns, size_t depth = 0) {
  arrow::FieldVector fields;
  while (!columns.empty()) {
    const ResolvedColumn& first = columns.front();
    const std::string& name = first.physical[depth];
    const size_t count =
        std::ranges::find_if(
            columns, [&](const ResolvedColumn& other) { return other.physical[depth] != name; }) -
        columns.begin();
    const bool is_leaf = first.physical.size() == depth + 1;
    fields.push_back(field(
        name, is_leaf ? ArrowTypeOf(first.type) : struct_(Nest(columns.first(count), depth + 1))));
    columns = columns.subspan(count);
  }
  return fields;
}

arrow::FieldVector StatsFields(std::vector<ResolvedColumn> columns) {
  std::vector<ResolvedColumn> counts = columns;
  for (ResolvedColumn& count : counts) count.type = {.kind = TypeKind::kLong};
  std::erase_if(columns, [](const ResolvedColumn& column) { return !HasBounds(column.type); });
  arrow::FieldVector fields = {field("numRecords", int64())};
  // Parquet cannot hold a struct with no fields.
  if (!columns.empty()) {
    for (const char* name : {"minValues", "maxValues"})
      fields.push_back(field(name, struct_(Nest(columns))));
  }
  if (!counts.empty()) fields.push_back(field("nullCount", struct_(Nest(counts))));
  fields.push_back(field("tightBounds", boolean()));
  return fields;
}

}  // namespace

CheckpointSchema::CheckpointSchema(const Snapshot& snapshot) : stats(CheckpointStatsOf(snapshot)) {
  if (stats.as_struct) {
    stats_columns = ReadStatsPolicy(snapshot).columns;
    partition_columns = snapshot.PartitionColumns();
  }
  const auto texts = arrow::list(field("element", utf8()));
  const auto text_map = arrow::map(utf8(), utf8());
  const auto deletion_vector = field("deletionVector", struct_({{"storageType", utf8()},
                                                                {"pathOrInlineDv", utf8()},
                                                                {"offset", int32()},
                                                                {"sizeInBytes", int32()},
                                                                {"cardinality", int64()}}));
  arrow::FieldVector add = {field("path", utf8()),
                            field("partitionValues", text_map),
                            field("size", int64()),
                            field("modificationTime", int64()),
                            field("dataChange", boolean()),
                            field("tags", text_map),
                            deletion_vector,
                            field("baseRowId", int64()),
                            field("defaultRowCommitVersion", int64()),
                            field("clusteringProvider", utf8())};
  if (stats.as_json) add.push_back(field("stats", utf8()));
  if (!partition_columns.empty())
    add.push_back(field("partitionValues_parsed", struct_(Nest(partition_columns))));
  if (stats.as_struct) add.push_back(field("stats_parsed", struct_(StatsFields(stats_columns))));
  const arrow::FieldVector remove = {field("path", utf8()),
                                     field("deletionTimestamp", int64()),
                                     field("dataChange", boolean()),
                                     field("extendedFileMetadata", boolean()),
                                     field("partitionValues", text_map),
                                     field("size", int64()),
                                     deletion_vector};
  sidecar_row_type = struct_({{"add", struct_(add)}, {"remove", struct_(remove)}});

  const auto metadata = struct_({{"id", utf8()},
                                 {"name", utf8()},
                                 {"description", utf8()},
                                 {"format", struct_({{"provider", utf8()}, {"options", text_map}})},
                                 {"schemaString", utf8()},
                                 {"partitionColumns", texts},
                                 {"configuration", text_map},
                                 {"createdTime", int64()}});
  const auto protocol = struct_({{"minReaderVersion", int32()},
                                 {"minWriterVersion", int32()},
                                 {"readerFeatures", texts},
                                 {"writerFeatures", texts}});
  row_type = struct_(
      {{"txn", struct_({{"appId", utf8()}, {"version", int64()}, {"lastUpdated", int64()}})},
       {"add", struct_(add)},
       {"remove", struct_(remove)},
       {"metaData", metadata},
       {"protocol", protocol},
       {"domainMetadata",
        struct_({{"domain", utf8()}, {"configuration", utf8()}, {"removed", boolean()}})}});
}

}  // namespace laketile
