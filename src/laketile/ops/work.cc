#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "laketile/base/error.h"
#include "laketile/base/version.h"
#include "laketile/delta/action_reader_internal.h"
#include "laketile/delta/action_writer_internal.h"
#include "laketile/delta/log_replay_internal.h"
#include "laketile/ops/work_internal.h"

namespace laketile {
namespace {

using Json = nlohmann::json;

// CBOR, since keys and paths need not be valid text.
std::string Pack(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Json Bytes(std::string_view text) { return Json::binary({text.begin(), text.end()}); }

std::string TextOf(const Json& json) {
  return {json.get_binary().begin(), json.get_binary().end()};
}

Json PathsOf(std::span<const ResolvedColumn> columns) {
  Json paths = Json::array();
  for (const ResolvedColumn& column : columns) paths.push_back(column.path);
  return paths;
}

std::vector<ResolvedColumn> ColumnsAt(const Json& paths, const Field& schema) {
  std::vector<ResolvedColumn> columns;
  for (const Json& path : paths) columns.push_back(ResolveColumn(schema, path.get<ColumnPath>()));
  return columns;
}

template <class T>
std::optional<T> OptionalAt(const Json& json, const char* name) {
  return json.contains(name) ? std::optional(json.at(name).get<T>()) : std::nullopt;
}

}  // namespace

std::string Encode(const WorkContext& context) {
  Actions table{.protocol = context.table.protocol, .metadata = context.table.metadata};
  for (const auto& [domain, configuration] : context.table.domains)
    table.domains.push_back({.domain = domain, .configuration = configuration.value_or("")});
  Json settings = Json::object();
  for (const std::string& name : context.settings.Names())
    settings[name] = Bytes(context.settings.Get(name).value_or(""));
  return Pack({{"laketile", Version()},
               {"location", Bytes(context.location)},
               {"table", SerializeActions(table)},
               {"settings", settings},
               {"keys", PathsOf(context.plan.keys)},
               {"scored", PathsOf(context.plan.scored_columns)},
               {"layout", context.plan.layout},
               {"target", context.plan.target_file_bytes},
               {"word", context.word}});
}

WorkContext DecodeContext(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  if (const auto theirs = json.at("laketile").get<std::string>(); theirs != Version()) {
    throw Error(ErrorCode::kInvalidOperation,
                fmt::format("the driver has laketile {}, and an executor {}", theirs, Version()),
                "Install the same on all.");
  }
  LogReplay replay;
  replay.Apply(ParseActions(json.at("table").get<std::string>()));
  WorkContext context{.location = TextOf(json.at("location")),
                      .table = std::move(replay).Finish(0),
                      .word = json.at("word")};
  for (const auto& [name, value] : json.at("settings").items())
    context.settings.Set(name, TextOf(value));
  context.plan = {.keys = ColumnsAt(json.at("keys"), context.table.schema),
                  .scored_columns = ColumnsAt(json.at("scored"), context.table.schema),
                  .layout = json.at("layout"),
                  .target_file_bytes = json.at("target")};
  return context;
}

std::string Encode(const Work& work) {
  const RewriteTask& task = work.task;
  // What each new file is to get travels as one more file.
  const DataFile prototype{
      .path = "new", .tags = task.tags, .clustering_provider = task.clustering_provider};
  Json json = {{"kind", work.kind},
               {"inputs", Encode(task.inputs)},
               {"prototype", Encode(std::vector{prototype})},
               {"method", task.method},
               {"widths", task.widths},
               {"routing", work.routing.name},
               {"outline", work.routing.outline},
               {"number", work.number},
               {"files", work.shape.files},
               {"fileBytes", work.shape.file_bytes}};
  if (const std::optional<bool> vorder = work.vorder) json["vorder"] = *vorder;
  return Pack(json);
}

Work DecodeWork(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  const DataFile prototype = DecodeFiles(json.at("prototype")).at(0);
  return {.kind = json.at("kind"),
          .task = {.inputs = DecodeFiles(json.at("inputs")),
                   .method = json.at("method"),
                   .widths = json.at("widths"),
                   .tags = *prototype.tags,
                   .clustering_provider = prototype.clustering_provider},
          .routing = {.name = json.at("routing"), .outline = json.at("outline")},
          .vorder = OptionalAt<bool>(json, "vorder"),
          .number = json.at("number"),
          .shape = {.files = json.at("files"), .file_bytes = json.at("fileBytes")}};
}

std::string Encode(const Survey& survey) {
  Json keys = Json::array();
  for (const KeySample& key : survey.sample.keys) {
    Json& values = keys.emplace_back(Json::array());
    for (const std::optional<Value>& value : key) {
      Json& cell = values.emplace_back();
      if (!value) continue;
      const auto* text = std::get_if<std::string>(&*value);
      cell = text != nullptr ? Bytes(*text) : Json(std::get<Number>(*value));
    }
  }
  return Pack({{"keys", keys},
               {"positions", survey.sample.positions},
               {"rows", survey.rows},
               {"growth", survey.growth}});
}

Survey DecodeSurvey(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  Survey survey{.sample = {.positions = json.at("positions")},
                .rows = json.at("rows"),
                .growth = json.at("growth")};
  for (const Json& values : json.at("keys")) {
    KeySample& key = survey.sample.keys.emplace_back();
    for (const Json& cell : values) {
      std::optional<Value>& value = key.emplace_back();
      if (!cell.is_null())
        value = cell.is_binary() ? Value(TextOf(cell)) : Value(cell.get<Number>());
    }
  }
  return survey;
}

std::string Encode(std::vector<DataFile> files) {
  return SerializeActions({.adds = std::move(files)});
}

std::vector<DataFile> DecodeFiles(std::string bytes) {
  return bytes.empty() ? std::vector<DataFile>() : ParseActions(std::move(bytes)).adds;
}

}  // namespace laketile
