#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "laketile/base/error.h"
#include "laketile/base/execution_internal.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/action_reader_internal.h"
#include "laketile/delta/json_internal.h"

namespace laketile {
namespace {

class JsonRecord final : public Record {
 public:
  explicit JsonRecord(const JsonValue& object) : object_(&object) {}

  [[nodiscard]] std::optional<std::string> String(std::string_view name) const override {
    const JsonValue* value = Get(name, &JsonValue::IsString);
    return value != nullptr ? std::optional<std::string>(TextOf(*value)) : std::nullopt;
  }
  [[nodiscard]] std::optional<int64_t> Integer(std::string_view name) const override {
    const JsonValue* value = Get(name, &JsonValue::IsInt64);
    return value != nullptr ? std::optional(value->GetInt64()) : std::nullopt;
  }
  [[nodiscard]] std::optional<bool> Boolean(std::string_view name) const override {
    const JsonValue* value = Get(name, &JsonValue::IsBool);
    return value != nullptr ? std::optional(value->GetBool()) : std::nullopt;
  }
  [[nodiscard]] std::vector<std::string> List(std::string_view name) const override {
    std::vector<std::string> list;
    if (const JsonValue* array = Get(name, &JsonValue::IsArray)) {
      for (const JsonValue& item : array->GetArray()) list.push_back(ItemText(item, name));
    }
    return list;
  }
  [[nodiscard]] StringMap Map(std::string_view name) const override {
    StringMap map;
    if (const JsonValue* object = Get(name, &JsonValue::IsObject)) {
      for (const auto& [key, value] : object->GetObject()) {
        map[std::string(TextOf(key))] =
            value.IsNull() ? std::nullopt : std::optional(ItemText(value, name));
      }
    }
    return map;
  }
  [[nodiscard]] std::string ParsedStats() const override { return ""; }
  void Child(std::string_view name,
             const std::function<void(const Record&)>& visit) const override {
    if (const JsonValue* object = Get(name, &JsonValue::IsObject)) visit(JsonRecord(*object));
  }

 private:
  [[noreturn]] static void ThrowWrongType(std::string_view name) {
    throw Error(ErrorCode::kCorruptLog, fmt::format("'{}' has the wrong type", name));
  }

  // Spark also takes a bare integer or boolean as its text.
  static std::string ItemText(const JsonValue& item, std::string_view name) {
    if (item.IsInt64()) return std::to_string(item.GetInt64());
    if (item.IsBool()) return item.GetBool() ? "true" : "false";
    if (!item.IsString()) ThrowWrongType(name);
    return std::string(TextOf(item));
  }

  [[nodiscard]] const JsonValue* Get(std::string_view name,
                                     bool (JsonValue::*has_type)() const) const {
    const JsonValue* value = MemberOf(object_, name);
    if (value != nullptr && !(value->*has_type)()) ThrowWrongType(name);
    return value;
  }

  const JsonValue* object_;
};

template <class T>
T Required(std::optional<T> value, std::string_view name) {
  if (!value) throw Error(ErrorCode::kCorruptLog, fmt::format("an action has no '{}'", name));
  return std::move(*value);
}

std::string RequiredString(const Record& record, std::string_view name) {
  return Required(record.String(name), name);
}

int64_t RequiredInteger(const Record& record, std::string_view name) {
  return Required(record.Integer(name), name);
}

// Bounded, so that sums of them cannot overflow.
int64_t RequiredSize(const Record& record, std::string_view name) {
  const int64_t size = RequiredInteger(record, name);
  if (size < 0 || size > kMaxLoggedSize) {
    throw Error(ErrorCode::kCorruptLog, fmt::format("'{}' is {}, and must lie between 0 and {}",
                                                    name, size, kMaxLoggedSize));
  }
  return size;
}

// The fields that tell one file from another.
DataFile ReadFileIdentity(const Record& record) {
  DataFile file{.path = RequiredString(record, "path")};
  record.Child("deletionVector", [&](const Record& vector) {
    file.deletion_vector = {.storage_type = RequiredString(vector, "storageType"),
                            .path_or_inline = RequiredString(vector, "pathOrInlineDv"),
                            .offset = vector.Integer("offset"),
                            .size_in_bytes = RequiredSize(vector, "sizeInBytes"),
                            .cardinality = RequiredSize(vector, "cardinality")};
  });
  return file;
}

DataFile ReadRemove(const Record& record) {
  DataFile file = ReadFileIdentity(record);
  file.size = std::clamp<int64_t>(record.Integer("size").value_or(0), 0, kMaxLoggedSize);
  file.deletion_time = record.Integer("deletionTimestamp").value_or(0);
  return file;
}

Metadata ReadMetadata(const Record& record) {
  Metadata metadata{.id = RequiredString(record, "id"),
                    .name = record.String("name"),
                    .description = record.String("description"),
                    .schema_json = record.String("schemaString").value_or(""),
                    .partition_columns = record.List("partitionColumns"),
                    .configuration = record.Map("configuration"),
                    .created_time = record.Integer("createdTime")};
  record.Child("format", [&](const Record& format) {
    metadata.provider = format.String("provider").value_or(metadata.provider);
    metadata.format_options = format.Map("options");
  });
  return metadata;
}

bool IsUnwanted(std::string_view line, WantedFiles wanted) {
  return (!wanted.adds && line.starts_with(R"({"add":)")) ||
         (!wanted.removes && line.starts_with(R"({"remove":)"));
}

// Writers may put any JSON in commitInfo, so nothing in it is an error.
void ReadCommitInfo(const JsonValue& object, CommitInfo& info) {
  const auto text = [&](std::string_view name) {
    const JsonValue* value = MemberOf(&object, name);
    return std::string(value != nullptr && value->IsString() ? TextOf(*value) : "");
  };
  info.engine = text("engineInfo").empty() ? text("clientVersion") : text("engineInfo");
  info.vouches_for_writers = MemberOf(MemberOf(&object, "tags"), kVouchingTag) != nullptr;
  if (const JsonValue* time = MemberOf(&object, "inCommitTimestamp");
      time != nullptr && time->IsInt64())
    info.in_commit_timestamp = time->GetInt64();
}

struct Line {
  /// A NUL follows it.
  std::span<char> text;
  size_t number = 0;
};

std::vector<Line> SplitLines(std::string& text, WantedFiles wanted) {
  std::vector<Line> lines;
  for (size_t begin = 0, end = 0, number = 1; begin < text.size(); begin = end + 1, ++number) {
    end = std::min(text.find('\n', begin), text.size());
    const std::string_view line(&text[begin], end - begin);
    // The last line is parsed in any case, since that is where a file is cut off.
    if (Trim(line).empty() || (end + 1 < text.size() && IsUnwanted(line, wanted))) continue;
    text[end] = '\0';
    lines.push_back({.text = {&text[begin], line.size()}, .number = number});
  }
  return lines;
}

void ParseLine(const Line& line, Actions& actions) {
  try {
    const std::string_view text(line.text.data(), line.text.size());
    // The parser stops at a NUL, and would pass over what follows.
    if (text.contains('\0')) throw Error(ErrorCode::kCorruptLog, "it holds a NUL");
    // The parser's own check reads past the end of a character that is cut off.
    if (!IsValidUtf8(text)) throw Error(ErrorCode::kCorruptLog, "it is not UTF-8");
    JsonParser parser;
    const JsonValue& json = parser.Parse<0>(line.text.data());
    ReadAction(JsonRecord(json), actions);
    if (const JsonValue* info = MemberOf(&json, "commitInfo")) ReadCommitInfo(*info, actions.info);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("line {}: {}", line.number, error.cause()));
  }
}

Actions Join(std::vector<Actions> parts) {
  Actions whole;
  const auto join = [&](auto list) {
    size_t count = 0;
    for (const Actions& part : parts) count += (part.*list).size();
    (whole.*list).reserve(count);
    for (Actions& part : parts)
      std::ranges::move(std::exchange(part.*list, {}), std::back_inserter(whole.*list));
  };
  for (const auto files : {&Actions::adds, &Actions::removes, &Actions::change_files}) join(files);
  join(&Actions::domains);
  join(&Actions::transactions);
  join(&Actions::sidecars);
  for (Actions& part : parts) {
    if (part.protocol) whole.protocol = std::move(part.protocol);
    if (part.metadata) whole.metadata = std::move(part.metadata);
    if (const CommitInfo& info = part.info;
        !info.engine.empty() || info.in_commit_timestamp || info.vouches_for_writers)
      whole.info = std::move(part.info);
  }
  return whole;
}

}  // namespace

DataFile ReadAdd(const Record& add) {
  DataFile file = ReadFileIdentity(add);
  file.partition_values = add.ShareMap("partitionValues");
  file.size = RequiredSize(add, "size");
  file.modification_time = add.Integer("modificationTime").value_or(0);
  file.stats = add.ShareString("stats");
  if (file.stats->empty()) file.stats = SharedText(add.ParsedStats());
  file.tags = add.ShareMap("tags");
  file.clustering_provider = add.String("clusteringProvider");
  file.base_row_id = add.Integer("baseRowId");
  file.default_row_commit_version = add.Integer("defaultRowCommitVersion");
  return file;
}

void ReadAction(const Record& record, Actions& actions) {
  record.Child("add", [&](const Record& add) { actions.adds.push_back(ReadAdd(add)); });
  record.Child("remove",
               [&](const Record& remove) { actions.removes.push_back(ReadRemove(remove)); });
  record.Child("metaData",
               [&](const Record& metadata) { actions.metadata = ReadMetadata(metadata); });
  record.Child("protocol", [&](const Record& protocol) {
    actions.protocol = {.min_reader_version = RequiredInteger(protocol, "minReaderVersion"),
                        .min_writer_version = RequiredInteger(protocol, "minWriterVersion"),
                        .reader_features = protocol.List("readerFeatures"),
                        .writer_features = protocol.List("writerFeatures")};
  });
  record.Child("domainMetadata", [&](const Record& domain) {
    actions.domains.push_back({.domain = RequiredString(domain, "domain"),
                               .configuration = domain.String("configuration").value_or(""),
                               .removed = domain.Boolean("removed").value_or(false)});
  });
  record.Child("sidecar", [&](const Record& sidecar) {
    actions.sidecars.push_back({.path = RequiredString(sidecar, "path")});
  });
  record.Child("txn", [&](const Record& transaction) {
    actions.transactions.push_back({.app_id = RequiredString(transaction, "appId"),
                                    .version = RequiredInteger(transaction, "version"),
                                    .last_updated = transaction.Integer("lastUpdated")});
  });
  record.Child("cdc", [&](const Record& change) {
    actions.change_files.push_back({.path = RequiredString(change, "path")});
  });
}

Actions ParseActions(std::string json_lines, WantedFiles wanted, Execution* execution) {
  // A crash can leave an empty file under a commit's name; its actions are lost, not absent.
  if (Trim(json_lines).empty()) throw Error(ErrorCode::kCorruptLog, "it is empty");
  const std::vector<Line> lines = SplitLines(json_lines, wanted);
  constexpr size_t kLinesPerPart = 512;
  std::vector<Actions> parts(execution != nullptr ? 1 + (lines.size() / kLinesPerPart) : 1);
  const auto parse = [&](size_t part) {
    const size_t end = (part + 1) * lines.size() / parts.size();
    for (size_t i = part * lines.size() / parts.size(); i < end; ++i)
      ParseLine(lines[i], parts[part]);
  };
  if (parts.size() == 1) {
    parse(0);
    return std::move(parts[0]);
  }
  execution->ForEach(parts.size(), parse);
  return Join(std::move(parts));
}

}  // namespace laketile
