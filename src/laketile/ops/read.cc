#include <fmt/format.h>

#include <algorithm>

#include "laketile/expr/arrow_types_internal.h"
#include "laketile/ops/operation_internal.h"
#include "laketile/ops/plain_folder_internal.h"
#include "laketile/ops/read.h"
#include "laketile/ops/table_rows_internal.h"

namespace laketile {
namespace {

std::vector<std::string> ChosenNames(const Field& schema, const std::optional<std::string>& list) {
  if (!list) return NamesOf(schema);
  std::vector<std::string> names;
  for (const ColumnPath& path : ParseColumnList(*list)) {
    const ColumnPath column = ResolveColumn(schema, path).path;
    if (column.size() > 1 || std::ranges::contains(names, column[0])) {
      throw Error(ErrorCode::kInvalidOption,
                  fmt::format("{} cannot be read as a column", FormatColumn(column)),
                  "Name top-level columns, each once.");
    }
    names.push_back(column[0]);
  }
  return names;
}

}  // namespace

int64_t Read(std::shared_ptr<Store> store, const ReadOptions& options, const RunOptions& run,
             ArrowArrayStream* out) {
  int64_t version = 0;
  const std::string location = store->location();
  Attempt("read", location, [&] {
    const auto execution = std::make_shared<Execution>(run);
    const auto snapshot = std::make_shared<const Snapshot>(
        LoadToRead(*store, *execution, {.version = options.version}));
    const std::vector<std::string> names = ChosenNames(snapshot->schema, options.columns);
    Field chosen;
    for (const std::string& name : names)
      chosen.children.push_back(*FindColumn(snapshot->schema, {name}));
    const TableRows table{.store = std::move(store), .snapshot = snapshot, .execution = execution};
    ExportStream(ArrowSchemaOf(chosen), table.Open(names, {*snapshot, options.where, run.settings}),
                 out);
    version = snapshot->version;
  });
  return version;
}

}  // namespace laketile
