#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "laketile/delta/actions.h"
#include "laketile/delta/schema.h"

namespace laketile {

/// A table at one version.
struct Snapshot {
  int64_t version = -1;
  Protocol protocol;
  Metadata metadata;
  Field schema;
  /// The configuration of each live metadata domain.
  StringMap domains;
  /// The live files, oldest first.
  std::vector<DataFile> files;
  /// Removed files that the log still remembers, if they were asked for.
  std::vector<DataFile> tombstones;
  std::vector<AppTransaction> transactions;

  [[nodiscard]] std::optional<std::string> Property(std::string_view name) const {
    return std::optional<std::string>(Lookup(metadata.configuration, name));
  }
  /// These two take a value that they cannot read as one that is not set.
  [[nodiscard]] bool FlagProperty(std::string_view name, bool fallback = false) const;
  [[nodiscard]] int64_t IntegerProperty(std::string_view name, int64_t fallback) const;

  /// Throws Error(kUnsupportedFeature) for a mode that laketile does not know.
  [[nodiscard]] ColumnMapping column_mapping() const;

  /// How long removed files are kept for readers of older versions.
  [[nodiscard]] int64_t DeletedFileRetentionMillis() const;
  [[nodiscard]] int64_t LogRetentionMillis() const;

  /// In the order in which the table is partitioned.
  [[nodiscard]] std::vector<ResolvedColumn> PartitionColumns() const;
  [[nodiscard]] bool IsPartitionColumn(const ColumnPath& path) const;
  /// The columns that data files hold: the schema without its partition columns.
  [[nodiscard]] Field DataSchema() const;
};

}  // namespace laketile
