#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>
#include "laketile/delta/shared_values.h"

namespace laketile {

/// Empty if the key is absent or its value is null.
[[nodiscard]] std::optional<std::string_view> Lookup(const StringMap& map, std::string_view key);

struct Protocol {
  int64_t min_reader_version = 1;
  int64_t min_writer_version = 2;
  std::vector<std::string> reader_features;
  std::vector<std::string> writer_features;

  bool operator==(const Protocol&) const = default;
};

struct Metadata {
  std::string id;
  std::optional<std::string> name;
  std::optional<std::string> description;
  std::string provider = "parquet";
  StringMap format_options;
  std::string schema_json;
  std::vector<std::string> partition_columns;
  StringMap configuration;
  std::optional<int64_t> created_time;
};

struct DeletionVector {
  std::string storage_type;
  std::string path_or_inline;
  std::optional<int64_t> offset;
  int64_t size_in_bytes = 0;
  int64_t cardinality = 0;
};

/// What an `add` or a `remove` says of a file.
struct DataFile {
  /// A URI, byte for byte as in the log.
  std::string path;
  SharedMap partition_values;
  int64_t size = 0;
  int64_t modification_time = 0;
  /// JSON, or empty.
  SharedText stats;
  SharedMap tags;
  std::optional<std::string> clustering_provider;
  std::optional<DeletionVector> deletion_vector;
  std::optional<int64_t> base_row_id;
  std::optional<int64_t> default_row_commit_version;
  /// When it was removed; 0 for a file that was not, or whose `remove` does not say.
  int64_t deletion_time = 0;
};

/// How far an application, such as a stream, has come.
struct AppTransaction {
  std::string app_id;
  int64_t version = 0;
  std::optional<int64_t> last_updated;
};

/// A file that holds the adds and removes of a V2 checkpoint.
struct Sidecar {
  /// A URI.
  std::string path;
  int64_t size = 0;
  int64_t modification_time = 0;
};

struct DomainMetadata {
  std::string domain;
  std::string configuration;
  bool removed = false;
};

inline constexpr std::string_view kVouchingTag = "laketile.conditionalWriters";

struct CommitInfo {
  std::string engine;
  std::optional<int64_t> in_commit_timestamp;
  /// Its writer has found every retained commit before it to be put conditionally.
  bool vouches_for_writers = false;
  // The rest is written and not read back.
  int64_t timestamp = 0;
  std::string operation;
  std::string transaction_id;
  std::vector<std::pair<std::string, std::variant<std::string, bool, int64_t>>> parameters;
  std::vector<std::pair<std::string, int64_t>> metrics;
  std::optional<int64_t> read_version;
  /// It has read rows of the table, even if it removes none.
  bool has_read_rows = false;
  StringMap tags;
};

/// The actions of one commit or checkpoint.
struct Actions {
  CommitInfo info;
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::vector<DomainMetadata> domains;
  std::vector<AppTransaction> transactions;
  std::vector<DataFile> adds;
  std::vector<DataFile> removes;
  /// Of those that were read, only the paths are known.
  std::vector<DataFile> change_files;
  std::vector<Sidecar> sidecars;
  /// Marks a V2 checkpoint of this version. Written and not read back.
  std::optional<int64_t> checkpoint_version;
  /// Whether the adds and removes change the table's rows. Written and not read back.
  bool data_change = false;
};

/// The value of a partition column, by its physical name. Empty for null, which "" also means.
[[nodiscard]] std::optional<std::string> PartitionValue(const DataFile& file,
                                                        std::string_view column);

/// The URI of a file, in the one spelling under which the log matches removes to adds.
[[nodiscard]] std::string_view CanonicalUri(std::string_view uri);

/// The path to open for a URI in the log: relative to the table, or absolute.
[[nodiscard]] std::string DecodeUri(std::string_view uri);

/// Whether a decoded path lies within the table, and is spelled as a listing would spell it.
[[nodiscard]] bool IsPlainPath(std::string_view path);

}  // namespace laketile
