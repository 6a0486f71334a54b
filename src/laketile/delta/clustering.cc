#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "laketile/base/error.h"
#include "laketile/base/settings.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/action_writer_internal.h"
#include "laketile/delta/clustering_internal.h"
#include "laketile/delta/features_internal.h"
#include "laketile/delta/statistics_internal.h"

namespace laketile {
namespace {

constexpr std::string_view kCubeIdTag = "ZCUBE_ID";
constexpr std::string_view kCubeKeysTag = "ZCUBE_ZORDER_BY";

// The first part of `field` that has no order by its bytes, if there is one.
const Field* FindUnordered(const Field& field) {
  if (field.collated || (field.children.empty() && !HasBounds(field.type))) return &field;
  for (const Field& child : field.children) {
    if (const Field* part = FindUnordered(child)) return part;
  }
  return nullptr;
}

void CheckKey(const Snapshot& snapshot, const StatsPolicy& policy, const ResolvedColumn& key,
              bool complex_types) {
  const auto refuse = [&](std::string_view why, std::string advice) {
    throw Error(ErrorCode::kInvalidKeys,
                fmt::format("{} cannot be a key: {}", FormatColumn(key.path), why),
                std::move(advice));
  };
  if (snapshot.IsPartitionColumn(key.path)) {
    refuse("it is a partition column", "Files are already split by it; leave it out.");
  }
  const Field& field = *FindColumn(snapshot.schema, key.path);
  if (const Field* part = FindUnordered(field)) {
    if (part->collated) refuse("it has a collation", "Choose a column that compares by its bytes.");
    refuse(fmt::format("{} {}", part == &field ? "its type is" : "it holds the type",
                       TypeName(part->type)),
           "Choose numbers, dates, timestamps or strings.");
  }
  if (!HasBounds(key.type) && !complex_types) {
    refuse(fmt::format("its type is {}", TypeName(key.type)),
           fmt::format("Choose numbers, dates, timestamps or strings (a struct's field is written "
                       "s.field), or pass --conf {}=true.",
                       setting::kComplexKeys));
  }
  if (std::ranges::none_of(policy.columns, [&](const ResolvedColumn& column) {
        return IsWithin(column.path, key.path);
      })) {
    refuse("the table keeps no statistics for it, so no reader could skip by it",
           "Add it to the table property delta.dataSkippingStatsColumns.");
  }
}

// A name that is no physical one stays as it is: a user may have typed it into the property.
std::vector<ColumnPath> ToLogical(const Field& schema, std::vector<ColumnPath> keys) {
  for (ColumnPath& key : keys) key = LogicalPath(schema, key).value_or(key);
  return keys;
}

}  // namespace

Clustering ReadClustering(const Snapshot& snapshot) {
  const std::optional<std::string_view> domain = Lookup(snapshot.domains, kClusteringDomain);
  if (domain && HasFeature(snapshot.protocol, "clustering")) {
    try {
      const auto keys =
          nlohmann::json::parse(*domain).at("clusteringColumns").get<std::vector<ColumnPath>>();
      if (!keys.empty()) return {.keys = ToLogical(snapshot.schema, keys)};
    } catch (const nlohmann::json::exception&) {
      throw Error(ErrorCode::kCorruptLog,
                  fmt::format("the domain {} holds no list of columns", kClusteringDomain),
                  "Set the keys again with the engine that wrote it.");
    }
  }
  const auto keys = ParseColumnList(snapshot.Property(kPortableKeysProperty).value_or(""));
  return {.keys = ToLogical(snapshot.schema, keys), .portable = !keys.empty()};
}

DomainMetadata ClusteringDomain(std::span<const ResolvedColumn> keys) {
  auto columns = nlohmann::json::array();
  for (const ResolvedColumn& key : keys) columns.push_back(key.physical);
  const nlohmann::json configuration = {{"clusteringColumns", columns},
                                        {"domainName", kClusteringDomain}};
  return {.domain = std::string(kClusteringDomain), .configuration = configuration.dump()};
}

std::string PortableKeys(std::span<const ResolvedColumn> keys) {
  std::vector<std::string> names;
  for (const ResolvedColumn& key : keys) names.push_back(FormatColumn(key.physical));
  return fmt::format("{}", fmt::join(names, ","));
}

std::vector<ColumnPath> ParseKeyList(std::string_view text) {
  std::vector<ColumnPath> keys = ParseColumnList(text);
  if (keys.empty()) {
    throw Error(ErrorCode::kInvalidKeys, "no keys were given",
                fmt::format("Name 1 to {} columns, separated by commas.", kMaxKeys));
  }
  return keys;
}

std::vector<ResolvedColumn> ResolveKeys(const Snapshot& snapshot, std::span<const ColumnPath> keys,
                                        bool complex_types) {
  if (keys.size() > kMaxKeys) {
    throw Error(ErrorCode::kInvalidKeys,
                fmt::format("there are {} keys, and the most is {}", keys.size(), kMaxKeys),
                "Keep the columns that queries filter on most.");
  }
  const StatsPolicy policy = ReadStatsPolicy(snapshot);
  std::vector<ResolvedColumn> resolved;
  for (const ColumnPath& path : keys) {
    ResolvedColumn key = ResolveColumn(snapshot.schema, path);
    CheckKey(snapshot, policy, key, complex_types);
    if (std::ranges::contains(resolved, key.path, &ResolvedColumn::path)) {
      throw Error(ErrorCode::kInvalidKeys, fmt::format("{} is named twice", FormatColumn(key.path)),
                  "Name each key once.");
    }
    resolved.push_back(std::move(key));
  }
  return resolved;
}

bool SameKeys(std::span<const ColumnPath> paths, std::span<const ResolvedColumn> keys) {
  return paths.size() == keys.size() && std::ranges::all_of(keys, [&](const ResolvedColumn& key) {
           return std::ranges::any_of(paths, [&](const ColumnPath& path) {
             return std::ranges::equal(path, key.path, EqualsIgnoreCase);
           });
         });
}

ZCube ZCube::New(std::string id, std::span<const ResolvedColumn> keys) {
  return {.id = std::move(id), .keys_json = JsonStringArray(FormatColumns(keys))};
}

std::optional<ZCube::Name> ZCube::NameOf(const DataFile& file) {
  const auto id = Lookup(*file.tags, kCubeIdTag);
  const auto keys = Lookup(*file.tags, kCubeKeysTag);
  return id && keys ? std::optional(Name(*id, *keys)) : std::nullopt;
}

ZCube ZCube::Named(const Name& name) {
  return {.id = std::string(name.first), .keys_json = std::string(name.second)};
}

std::optional<ZCube> ZCube::Of(const DataFile& file) {
  const std::optional<Name> name = NameOf(file);
  return name ? std::optional(Named(*name)) : std::nullopt;
}

StringMap ZCube::Tags() const {
  return {{std::string(kCubeIdTag), id}, {std::string(kCubeKeysTag), keys_json}};
}

bool ZCube::HasKeys(std::span<const ResolvedColumn> keys) const {
  try {
    const auto names = nlohmann::json::parse(keys_json).get<std::vector<std::string>>();
    return SameKeys(ParseColumnList(fmt::format("{}", fmt::join(names, ","))), keys);
  } catch (const std::exception&) {
    return false;  // Another product's tag, in a form of its own.
  }
}

}  // namespace laketile
