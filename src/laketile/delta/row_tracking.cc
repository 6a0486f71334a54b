#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/features_internal.h"
#include "laketile/delta/json_integer_internal.h"
#include "laketile/delta/row_tracking_internal.h"
#include "laketile/delta/statistics_internal.h"

namespace laketile {
namespace {

constexpr std::string_view kIdColumn = "delta.rowTracking.materializedRowIdColumnName";
constexpr std::string_view kVersionColumn =
    "delta.rowTracking.materializedRowCommitVersionColumnName";

[[noreturn]] void ThrowBroken(std::string_view fault) {
  throw Error(ErrorCode::kCorruptLog,
              fmt::format("the table uses the feature 'rowTracking', but {}", fault),
              "Repair it with the engine that wrote it.");
}

}  // namespace

bool TracksRows(const Snapshot& snapshot) { return IsEnabled(snapshot, "rowTracking"); }

std::optional<RowIdColumns> ReadRowIdColumns(const Snapshot& snapshot) {
  if (!TracksRows(snapshot)) return std::nullopt;
  const auto name = [&](std::string_view property) {
    std::string column = snapshot.Property(property).value_or("");
    if (column.empty()) ThrowBroken(fmt::format("it lacks the property {}", property));
    if (LogicalPath(snapshot.schema, {column}))
      ThrowBroken(fmt::format("{} names one of its own columns", property));
    return column;
  };
  for (const DataFile& file : snapshot.files) {
    if (!file.base_row_id || !file.default_row_commit_version)
      ThrowBroken(fmt::format("{} has no row ids", file.path));
  }
  return RowIdColumns{.id = name(kIdColumn), .commit_version = name(kVersionColumn)};
}

void NameRowIdColumns(Metadata& metadata) {
  metadata.configuration.emplace(kIdColumn, "_row-id-col-" + RandomUuid());
  metadata.configuration.emplace(kVersionColumn, "_row-commit-version-col-" + RandomUuid());
}

bool AssignsRowIds(const Snapshot& snapshot) {
  return HasFeature(snapshot.protocol, "rowTracking") &&
         !snapshot.FlagProperty("delta.rowTrackingSuspended");
}

int64_t ReadHighWaterMark(std::optional<std::string_view> configuration) {
  try {
    return configuration ? IntegerFrom<int64_t>(
                               nlohmann::json::parse(*configuration).at("rowIdHighWaterMark"))
                         : -1;
  } catch (const nlohmann::json::exception&) {
    ThrowBroken("its domain holds no rowIdHighWaterMark");
  }
}

void AssignRowIds(int64_t high_water_mark, int64_t version, Actions& actions) {
  // A file that only gets a deletion vector keeps its ids.
  const auto has_ids = [](const DataFile& file) { return file.base_row_id.has_value(); };
  if (std::ranges::all_of(actions.adds, has_ids)) return;
  for (DataFile& file : actions.adds) {
    if (has_ids(file)) continue;
    const int64_t rows = LoggedRows(file).value_or(0);
    if (__builtin_add_overflow(high_water_mark, rows, &high_water_mark))
      ThrowBroken("it has run out of row ids");
    file.base_row_id = high_water_mark - rows + 1;
    file.default_row_commit_version = version;
  }
  actions.domains.push_back(
      {.domain = std::string(kRowTrackingDomain),
       .configuration = fmt::format(R"({{"rowIdHighWaterMark":{}}})", high_water_mark)});
}

}  // namespace laketile
