#include <arrow/array.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/function.h>
#include <arrow/compute/kernel.h>
#include <arrow/compute/registry.h>
#include <arrow/record_batch.h>
#include <algorithm>
#include <optional>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/vectorize_internal.h"
#include "laketile/parquet/shred_internal.h"
#include "laketile/parquet/value_set_internal.h"
#include "laketile/sql/dense_groups_internal.h"

namespace laketile::sql {
namespace {

namespace compute = arrow::compute;

struct Groups {
  /// The number of each row's group.
  Buffer<uint32_t> of_rows;
  size_t count = 0;

  [[nodiscard]] Buffer<uint32_t> OneRowOfEach() const {
    Buffer<uint32_t> rows(count);
    for (uint32_t row = 0; const uint32_t group : of_rows) rows[group] = row++;
    return rows;
  }
};

template <class Key>
LAKETILE_VECTORIZED std::optional<Groups> GroupNumbers(const arrow::Array& column) {
  const std::span keys(column.data()->GetValues<Key>(1), column.length());
  Key least = keys[0];
  Key most = keys[0];
  for (const Key key : keys) {
    least = std::min(least, key);
    most = std::max(most, key);
  }
  const auto place = [least](Key key) {
    return static_cast<uint64_t>(key) - static_cast<uint64_t>(least);
  };
  if (place(most) >= keys.size()) return std::nullopt;

  constexpr uint32_t kNone = ~0U;
  std::vector<uint32_t> group_at(place(most) + 1, kNone);
  Buffer<uint32_t> of_rows(keys.size());
  uint32_t count = 0;
  std::ranges::transform(keys, of_rows.begin(), [&](Key key) {
    uint32_t& group = group_at[place(key)];
    if (group == kNone) group = count++;
    return group;
  });
  return Groups{.of_rows = std::move(of_rows), .count = count};
}

Groups GroupTexts(const arrow::ArrayData& column) {
  Buffer<char> bytes;
  Buffer<Text> keys(column.length);
  CopyTexts(column, 0, keys, bytes);
  ValueSet<Text> distinct;
  Buffer<uint32_t> of_rows(keys.size());
  distinct.InsertAll(keys, of_rows.data());
  return {.of_rows = std::move(of_rows), .count = distinct.size()};
}

std::optional<Groups> GroupsOf(const arrow::Array& keys) {
  if (keys.length() == 0 || keys.null_count() > 0) return std::nullopt;
  switch (keys.type_id()) {
    case arrow::Type::INT32:
    case arrow::Type::DATE32: return GroupNumbers<int32_t>(keys);
    case arrow::Type::INT64: return GroupNumbers<int64_t>(keys);
    case arrow::Type::STRING: return GroupTexts(*keys.data());
    default: return std::nullopt;
  }
}

ArrayPtr FoldEach(const std::string& name, const ArrayPtr& values, const Groups& groups) {
  const auto function = Unwrap(compute::GetFunctionRegistry()->GetFunction(name));
  const std::vector<arrow::TypeHolder> types = {values->type(), arrow::uint32()};
  const auto& kernel =
      *static_cast<const compute::HashAggregateKernel*>(Unwrap(function->DispatchExact(types)));
  compute::KernelContext context(compute::default_exec_context());
  const auto state = Unwrap(kernel.init(
      &context, {.kernel = &kernel, .inputs = types, .options = function->default_options()}));
  context.SetState(state.get());
  const arrow::UInt32Array numbers(values->length(),
                                   arrow::Buffer::Wrap(groups.of_rows.data(), values->length()));
  const compute::ExecBatch rows({values, numbers}, values->length());
  arrow::Datum folded;
  Check(kernel.resize(&context, static_cast<int64_t>(groups.count)));
  Check(kernel.consume(&context, compute::ExecSpan(rows)));
  Check(kernel.finalize(&context, &folded));
  return folded.make_array();
}

}  // namespace

BatchPtr FoldByDenseKey(const arrow::RecordBatch& batch, const arrow::FieldRef& key,
                        std::span<const compute::Aggregate> aggregates) {
  const ArrayPtr keys = Unwrap(key.GetOne(batch));
  const std::optional<Groups> groups = GroupsOf(*keys);
  if (!groups) return nullptr;
  LoadKernels();
  NamedColumns columns;
  columns.Add(*key.name(), TakeRows(keys, groups->OneRowOfEach()));
  for (const compute::Aggregate& each : aggregates)
    columns.Add(each.name, FoldEach(each.function, Unwrap(each.target[0].GetOne(batch)), *groups));
  return columns.ToBatch(static_cast<int64_t>(groups->count));
}

}  // namespace laketile::sql
