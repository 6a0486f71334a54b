#include <arrow/array.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/row/grouper.h>
#include <arrow/record_batch.h>

#include <ranges>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/delta/partitions_internal.h"
#include "laketile/expr/cells_internal.h"
#include "laketile/rewrite/partitioner_internal.h"

namespace laketile {

std::vector<std::pair<StringMap, RowRun>> SplitByPartition(
    const BatchPtr& batch, std::span<const ResolvedColumn> partition_columns, const Field& kept) {
  using arrow::compute::Grouper;
  std::vector<int> indices;
  for (const Field& field : kept.children)
    indices.push_back(batch->schema()->GetFieldIndex(field.name));
  const bool keeps_all = std::ranges::equal(indices, std::views::iota(0, batch->num_columns()));
  BatchPtr rows = keeps_all ? batch : Unwrap(batch->SelectColumns(indices));
  if (partition_columns.empty()) return {{{}, {.batch = rows, .rows = batch->num_rows()}}};

  LoadKernels();
  arrow::compute::ExecBatch keys({}, batch->num_rows());
  for (const ResolvedColumn& column : partition_columns)
    keys.values.emplace_back(batch->GetColumnByName(column.path[0]));
  const auto grouper = Unwrap(Grouper::Make(keys.GetTypes()));
  const auto groups =
      Unwrap(grouper->Consume(arrow::compute::ExecSpan(keys))).array_as<arrow::UInt32Array>();
  const auto members = Unwrap(Grouper::MakeGroupings(*groups, grouper->num_groups()));
  if (members->length() > 1) rows = Compute("take", {rows, members->values()}).record_batch();
  const arrow::compute::ExecBatch distinct = Unwrap(grouper->GetUniques());

  std::vector<std::pair<StringMap, RowRun>> runs(members->length());
  for (int64_t group = 0; group < members->length(); ++group)
    runs[group].second = {.batch = rows,
                          .first_row = members->value_offset(group),
                          .rows = members->value_length(group)};
  for (size_t i = 0; i < partition_columns.size(); ++i) {
    const ResolvedColumn& column = partition_columns[i];
    const Cells values{.type = column.type, .array = distinct.values[i].make_array()};
    for (int64_t group = 0; group < members->length(); ++group)
      runs[group].first.emplace(column.physical[0],
                                FormatPartitionValue(column, values.ValueAt(group)));
  }
  return runs;
}

}  // namespace laketile
