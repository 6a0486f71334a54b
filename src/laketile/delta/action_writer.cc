#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/action_writer_internal.h"
#include "laketile/delta/row_tracking_internal.h"

namespace laketile {
namespace {

// Writes each child that is given to it directly as an object on a line of its own.
class JsonLines final : public RecordWriter {
 public:
  [[nodiscard]] std::string text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

  void String(std::string_view name, std::string_view text) override {
    Text(name);
    Text(text);
  }

  void Integer(std::string_view name, int64_t number) override {
    Text(name);
    writer_.Int64(number);
  }

  void Boolean(std::string_view name, bool flag) override {
    Text(name);
    writer_.Bool(flag);
  }

  void List(std::string_view name, std::span<const std::string> items) override {
    Text(name);
    writer_.StartArray();
    for (const std::string& item : items) Text(item);
    writer_.EndArray();
  }

  void Map(std::string_view name, const StringMap& entries) override {
    Child(name, [&](RecordWriter&) {
      for (const auto& [key, value] : entries) {
        Text(key);
        if (value) Text(*value);
        if (!value) writer_.Null();
      }
    });
  }

  void Stats(const DataFile& file) override {
    if (!file.stats->empty()) String("stats", *file.stats);
  }

  void Child(std::string_view name, const std::function<void(RecordWriter&)>& fill) override {
    if (depth_++ == 0) writer_.StartObject();
    Text(name);
    writer_.StartObject();
    fill(*this);
    writer_.EndObject();
    if (--depth_ > 0) return;
    writer_.EndObject();
    buffer_.Put('\n');
    writer_.Reset(buffer_);
  }

 private:
  void Text(std::string_view text) {
    if (!IsValidUtf8(text)) {
      throw Error(ErrorCode::kCorruptLog, "the commit would hold text that is not UTF-8");
    }
    writer_.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
  int depth_ = 0;
};

void IfPresent(RecordWriter& record, std::string_view name, const std::optional<int64_t>& number) {
  if (number) record.Integer(name, *number);
}

void IfPresent(RecordWriter& record, std::string_view name,
               const std::optional<std::string>& text) {
  if (text) record.String(name, *text);
}

void WriteProtocol(const Protocol& protocol, RecordWriter& record) {
  record.Integer("minReaderVersion", protocol.min_reader_version);
  record.Integer("minWriterVersion", protocol.min_writer_version);
  if (protocol.min_reader_version >= 3) record.List("readerFeatures", protocol.reader_features);
  if (protocol.min_writer_version >= 7) record.List("writerFeatures", protocol.writer_features);
}

void WriteMetadata(const Metadata& metadata, RecordWriter& record) {
  record.String("id", metadata.id);
  IfPresent(record, "name", metadata.name);
  IfPresent(record, "description", metadata.description);
  record.Child("format", [&](RecordWriter& format) {
    format.String("provider", metadata.provider);
    format.Map("options", metadata.format_options);
  });
  record.String("schemaString", metadata.schema_json);
  record.List("partitionColumns", metadata.partition_columns);
  record.Map("configuration", metadata.configuration);
  IfPresent(record, "createdTime", metadata.created_time);
}

// The fields that an add, a remove and a checkpoint's tombstone share.
void WriteFileIdentity(const DataFile& file, bool data_change, RecordWriter& record) {
  record.String("path", file.path);
  record.Integer("size", file.size);
  record.Boolean("dataChange", data_change);
  if (const auto& vector = file.deletion_vector) {
    record.Child("deletionVector", [&](RecordWriter& child) {
      child.String("storageType", vector->storage_type);
      child.String("pathOrInlineDv", vector->path_or_inline);
      IfPresent(child, "offset", vector->offset);
      child.Integer("sizeInBytes", vector->size_in_bytes);
      child.Integer("cardinality", vector->cardinality);
    });
  }
}

void WriteFileDetails(const DataFile& file, RecordWriter& record) {
  record.Map("partitionValues", *file.partition_values);
  record.Stats(file);
  if (!file.tags->empty()) record.Map("tags", *file.tags);
  IfPresent(record, "baseRowId", file.base_row_id);
  IfPresent(record, "defaultRowCommitVersion", file.default_row_commit_version);
}

void WriteFiles(const Actions& actions, RecordWriter& out) {
  const bool is_commit = !actions.info.operation.empty();
  for (const DataFile& file : actions.removes) {
    out.Child("remove", [&](RecordWriter& record) {
      WriteFileIdentity(file, actions.data_change, record);
      record.Integer("deletionTimestamp", is_commit ? actions.info.timestamp : file.deletion_time);
      // A checkpoint's tombstones serve vacuum alone, which needs no details.
      record.Boolean("extendedFileMetadata", is_commit);
      if (is_commit) WriteFileDetails(file, record);
    });
  }
  for (const DataFile& file : actions.adds) {
    out.Child("add", [&](RecordWriter& record) {
      WriteFileIdentity(file, actions.data_change, record);
      WriteFileDetails(file, record);
      record.Integer("modificationTime", file.modification_time);
      IfPresent(record, "clusteringProvider", file.clustering_provider);
    });
  }
  for (const DataFile& file : actions.change_files) {
    out.Child("cdc", [&](RecordWriter& record) {
      WriteFileIdentity(file, /*data_change=*/false, record);
      record.Map("partitionValues", *file.partition_values);
    });
  }
}

void WriteCommitInfo(const Actions& actions, RecordWriter& record) {
  const CommitInfo& info = actions.info;
  IfPresent(record, "inCommitTimestamp", info.in_commit_timestamp);
  record.Integer("timestamp", info.timestamp);
  record.String("operation", info.operation);
  record.Child("operationParameters", [&](RecordWriter& parameters) {
    for (const auto& [name, value] : info.parameters) {
      if (const auto* text = std::get_if<std::string>(&value)) parameters.String(name, *text);
      if (const auto* flag = std::get_if<bool>(&value)) parameters.Boolean(name, *flag);
      if (const auto* number = std::get_if<int64_t>(&value)) parameters.Integer(name, *number);
    }
  });
  IfPresent(record, "readVersion", info.read_version);
  const bool only_moves_rows =
      !actions.data_change && !actions.metadata && !actions.protocol &&
      std::ranges::all_of(actions.domains, [](const DomainMetadata& domain) {
        return domain.domain == kRowTrackingDomain;
      });
  record.String("isolationLevel", only_moves_rows ? "SnapshotIsolation" : "Serializable");
  record.Boolean("isBlindAppend", actions.removes.empty() && !info.has_read_rows);
  record.Child("operationMetrics", [&](RecordWriter& metrics) {
    for (const auto& [name, value] : info.metrics) metrics.String(name, std::to_string(value));
  });
  if (!info.tags.empty()) record.Map("tags", info.tags);
  record.String("engineInfo", info.engine);
  record.String("txnId", info.transaction_id);
}

}  // namespace

void WriteActions(const Actions& actions, RecordWriter& file) {
  if (const auto& version = actions.checkpoint_version) {
    file.Child("checkpointMetadata",
               [&](RecordWriter& record) { record.Integer("version", *version); });
  }
  if (const auto& protocol = actions.protocol) {
    file.Child("protocol", [&](RecordWriter& record) { WriteProtocol(*protocol, record); });
  }
  if (const auto& metadata = actions.metadata) {
    file.Child("metaData", [&](RecordWriter& record) { WriteMetadata(*metadata, record); });
  }
  for (const DomainMetadata& domain : actions.domains) {
    file.Child("domainMetadata", [&](RecordWriter& record) {
      record.String("domain", domain.domain);
      record.String("configuration", domain.configuration);
      record.Boolean("removed", domain.removed);
    });
  }
  for (const AppTransaction& transaction : actions.transactions) {
    file.Child("txn", [&](RecordWriter& record) {
      record.String("appId", transaction.app_id);
      record.Integer("version", transaction.version);
      IfPresent(record, "lastUpdated", transaction.last_updated);
    });
  }
  for (const Sidecar& sidecar : actions.sidecars) {
    file.Child("sidecar", [&](RecordWriter& record) {
      record.String("path", sidecar.path);
      record.Integer("sizeInBytes", sidecar.size);
      record.Integer("modificationTime", sidecar.modification_time);
    });
  }
  WriteFiles(actions, file);
}

std::string SerializeActions(const Actions& actions) {
  JsonLines lines;
  if (!actions.info.operation.empty()) {
    lines.Child("commitInfo", [&](RecordWriter& record) { WriteCommitInfo(actions, record); });
  }
  WriteActions(actions, lines);
  return lines.text();
}

std::string JsonString(std::string_view text) { return nlohmann::json(text).dump(); }

std::string JsonStringArray(std::span<const std::string> items) {
  return nlohmann::json(std::vector(items.begin(), items.end())).dump();
}

}  // namespace laketile
