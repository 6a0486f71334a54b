#include <parquet/arrow/schema.h>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/delta/action_writer_internal.h"
#include "laketile/delta/features_internal.h"
#include "laketile/delta/partitions_internal.h"
#include "laketile/expr/arrow_import_internal.h"
#include "laketile/log/log_listing_internal.h"
#include "laketile/ops/plain_folder_internal.h"
#include "laketile/parquet/input_file_internal.h"

namespace laketile {
namespace {

[[noreturn]] void RefuseInTable() {
  throw Error(ErrorCode::kInvalidOperation, "it is a Delta table, or a part of one",
              "Use it as one, or name another folder.");
}

void CheckIsInNoTable(Store& store) {
  constexpr int kDeepestPartition = 16;
  std::string above;
  for (int level = 0; level < kDeepestPartition; ++level) {
    above += "../";
    bool is_table = false;
    try {
      is_table = store.Stat(above + kLogDirectory).has_value();
    } catch (const Error& error) {
      // Rights to a bucket often end at some prefix.
      if (!store.is_remote() || error.code() == ErrorCode::kCancelled) throw;
    }
    if (is_table) RefuseInTable();
  }
}

// `columns` gets the names of the partition columns, in their order.
void FindDataFiles(Store& store, const std::string& directory, const StringMap& partition,
                   std::vector<std::string>& columns, std::vector<DataFile>& files) {
  std::vector<FileInfo> entries = store.List(directory);
  std::ranges::sort(entries, {}, &FileInfo::name);
  for (const FileInfo& entry : entries) {
    if (entry.name == kLogDirectory) RefuseInTable();
    if (entry.name.starts_with('.') || entry.link_target) continue;
    if (const size_t equals = entry.name.find('=');
        entry.is_directory && equals != std::string::npos) {
      const std::string name = DecodeUri(entry.name.substr(0, equals));
      const std::string value = DecodeUri(entry.name.substr(equals + 1));
      if (columns.size() == partition.size()) columns.push_back(name);
      StringMap within = partition;
      within[name] = value == kNullPartition ? "" : value;
      FindDataFiles(store, directory + entry.name + '/', within, columns, files);
    } else if (!entry.is_directory && entry.name.ends_with(".parquet")) {
      files.push_back({.path = EncodeUri(directory + entry.name),
                       .partition_values = partition,
                       .size = entry.size});
    }
  }
}

Field SchemaOfFile(Store& store, const DataFile& file) {
  std::shared_ptr<arrow::Schema> stored;
  Check(parquet::arrow::FromParquetSchema(
      ReadFooter({.store = &store, .path = DecodeUri(file.path)}, file.size)->schema(), &stored));
  return SchemaOf(*stored);
}

}  // namespace

bool IsParquetTable(Store& store) {
  return store.Stat(kDefinitionFile) && !store.Stat(kLogDirectory);
}

Snapshot LoadFolder(Store& store) {
  Snapshot folder;
  std::vector<std::string> partition_columns;
  FindDataFiles(store, "", {}, partition_columns, folder.files);
  CheckIsInNoTable(store);
  if (store.Stat(kDefinitionFile)) {
    folder.metadata = ReadLogFile(store, kDefinitionFile).metadata.value_or(Metadata());
    folder.schema = ParseSchema(folder.metadata.schema_json);
  } else if (!folder.files.empty()) {
    folder.schema = SchemaOfFile(store, folder.files[0]);
    for (const std::string& name : partition_columns) {
      if (FindColumn(folder.schema, {name}) == nullptr)
        folder.schema.children.push_back({.name = name});
    }
    folder.metadata.partition_columns = std::move(partition_columns);
  } else {
    return folder;
  }
  folder.version = 0;
  folder.protocol = LowestProtocol(folder, /*is_clustered=*/false);
  return folder;
}

void CheckFolderDefinition(const Snapshot& table) {
  if (table.column_mapping() != ColumnMapping::kNone)
    throw Error(ErrorCode::kInvalidOperation, "only a Delta table can map its columns",
                "Leave that property out.");
}

void SaveFolderDefinition(Store& store, const Snapshot& table) {
  store.MakeDirectory("");
  store.Put(kDefinitionFile, SerializeActions({.metadata = table.metadata}));
}

Snapshot LoadToRead(Store& store, Execution& execution, const LoadOptions& load) {
  if (!load.version && IsParquetTable(store)) return LoadFolder(store);
  Snapshot snapshot = LoadTable(store, execution, load).snapshot;
  CheckCanRead(snapshot);
  return snapshot;
}

}  // namespace laketile
