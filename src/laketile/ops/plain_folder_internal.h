#pragma once

#include "laketile/log/log_internal.h"

namespace laketile {

// A folder of Parquet files has no log. One that laketile has made keeps its columns and properties
// in a file that readers pass over, as one metaData action.

inline constexpr const char* kDefinitionFile = "_laketile_table.json";

/// Whether it has that file, and no log.
[[nodiscard]] bool IsParquetTable(Store& store);

/// With the files in it and in its partitions' folders. Without a definition, the first of those
/// tells the columns, and partition columns have no type. With neither, its version is -1. Throws
/// Error(kInvalidOperation) for a Delta table or a part of one.
[[nodiscard]] Snapshot LoadFolder(Store& store);

/// Throws Error(kInvalidOperation) for one that only a Delta table can have.
void CheckFolderDefinition(const Snapshot& table);
void SaveFolderDefinition(Store& store, const Snapshot& table);

/// A Delta table or a Parquet table, to be read.
[[nodiscard]] Snapshot LoadToRead(Store& store, Execution& execution, const LoadOptions& load);

}  // namespace laketile
