#include <arrow/record_batch.h>
#include <algorithm>
#include <unordered_set>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/plan/file_facts_internal.h"
#include "laketile/plan/sizing_internal.h"
#include "laketile/sql/top_rows_internal.h"

namespace laketile::sql {
namespace {

constexpr int64_t kMostRows = 10'000;
constexpr int64_t kSampleRows = 32 * 1024L;
constexpr size_t kMostSampleFiles = 16;

TableRows WithFiles(TableRows table, std::vector<DataFile> files) {
  const Snapshot& whole = *table.snapshot;
  table.snapshot = std::make_shared<Snapshot>(Snapshot{.version = whole.version,
                                                       .protocol = whole.protocol,
                                                       .metadata = whole.metadata,
                                                       .schema = whole.schema,
                                                       .files = std::move(files)});
  return table;
}

// The table with only a few files. Empty if it is so small that to read those twice would not pay.
std::optional<TableRows> MostPromising(const TableRows& table, const TopRows& top,
                                       const FileFilter& filter) {
  const Snapshot& whole = *table.snapshot;
  const ResolvedColumn& key = top.key.column;
  std::vector<FileFacts> files = ReadFacts(whole.files, {&key, 1}, *table.execution);
  int64_t all_rows = 0;
  for (FileFacts& facts : files) {
    all_rows += facts.stats.rows.value_or(kSampleRows);
    if (whole.IsPartitionColumn(key.path))
      facts.stats.columns[0] = PartitionStats(*facts.file, key, 1);
  }
  if (all_rows < 4 * kSampleRows) return std::nullopt;

  std::vector<const FileFacts*> ranked = PointersTo(files);
  std::ranges::stable_sort(ranked, [&](const FileFacts* one, const FileFacts* other) {
    const ColumnStats& a = one->stats.columns[0];
    const ColumnStats& b = other->stats.columns[0];
    return top.order.is_descending ? a.max > b.max : a.min && (!b.min || a.min < b.min);
  });
  std::vector<DataFile> few;
  int64_t rows = 0;
  for (const FileFacts* facts : ranked) {
    if (rows >= 4 * top.rows && few.size() >= std::min<size_t>(top.rows, kMostSampleFiles)) break;
    if (!filter.MayMatch(*facts->file)) continue;
    few.push_back(*facts->file);
    rows += facts->stats.rows.value_or(kSampleRows);
  }
  if (few.size() > 1 && 4 * rows > all_rows) few.resize(1);
  return WithFiles(table, std::move(few));
}

// The files of the sample, which has enough rows that reach the bound, and those that may pass it.
TableRows WithoutTies(const TableRows& table, const TableRows& sample, const FileFilter& passes) {
  std::unordered_set<std::string_view> sampled;
  for (const DataFile& file : sample.snapshot->files) sampled.insert(file.path);
  std::vector<DataFile> files;
  std::ranges::copy_if(table.snapshot->files, std::back_inserter(files), [&](const DataFile& file) {
    return sampled.contains(file.path) || passes.MayMatch(file);
  });
  return WithFiles(table, std::move(files));
}

}  // namespace

void Bound(const TopRows& top, const Binder& binder, Relation& input,
           std::shared_ptr<const Term>& where) {
  // No bounds rule out a NaN.
  if (!input.table || top.rows < 1 || top.rows > kMostRows || top.key.kind != Term::Kind::kColumn ||
      top.key.column.path.size() > 1 || !HasBounds(top.key.type) || IsFloating(top.key.type))
    return;
  const std::shared_ptr<Execution> execution = input.table->execution;
  const std::optional<TableRows> few =
      MostPromising(*input.table, top, {*input.table->snapshot, where, execution->settings()});
  if (!few) return;

  // The more of those files is read, the tighter the bound, but they are read again.
  constexpr int64_t kTableRowsPerSampled = 32;
  const Relation sample = Limited(
      Filtered({.schema = input.schema, .table = few}, top.key.column.path, where, execution), 1, 0,
      std::max({kSampleRows, 16 * top.rows,
                CountRows(input.table->snapshot->files) / kTableRowsPerSampled}));
  const SortColumn order{.is_descending = top.order.is_descending,
                         .has_nulls_first = top.order.has_nulls_first};
  const BatchPtr last =
      Limited(Sorted(sample, {&order, 1}, top.rows, *execution), 1, top.rows - 1, 1).open()();
  if (!last || last->column(0)->IsNull(0)) return;

  const Term value{.kind = Term::Kind::kLiteral,
                   .type = top.key.type,
                   .literal = Unwrap(last->column(0)->GetScalar(0))};
  const auto bounded = [&](const char* comparison) {
    Term bound = binder.Apply(comparison, {top.key, value});
    if (order.has_nulls_first)
      bound = binder.Apply("or", {bound, binder.Apply("isnull", {top.key})});
    return std::make_shared<Term>(where ? binder.Apply("and", {*where, bound}) : bound);
  };
  if (top.takes_any_tie) {
    input.table = WithoutTies(
        *input.table, *few,
        {*input.table->snapshot, bounded(order.is_descending ? ">" : "<"), execution->settings()});
  }
  where = bounded(order.is_descending ? ">=" : "<=");
}

}  // namespace laketile::sql
