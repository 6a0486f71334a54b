#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>
#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/table.h>
#include <fmt/format.h>
#include <bit>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/error.h"
#include "laketile/base/units.h"
#include "laketile/base/vectorize_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/expr/decimals_internal.h"
#include "laketile/expr/row_index_internal.h"
#include "laketile/sql/blocking_internal.h"
#include "laketile/sql/dense_groups_internal.h"

namespace laketile::sql {
namespace {

namespace acero = arrow::acero;
using Batches = std::vector<BatchPtr>;

// On the calling thread, so that laketile's own are all that run.
Batches RunNode(const Batches& input, acero::Declaration node) {
  LoadKernels();
  const acero::TableSourceNodeOptions source(Unwrap(arrow::Table::FromRecordBatches(input)));
  const auto table = Unwrap(acero::DeclarationToTable(
      acero::Declaration::Sequence({{"table_source", source}, std::move(node)}),
      /*use_threads=*/false));
  if (table->num_rows() == 0) return {Unwrap(arrow::RecordBatch::MakeEmpty(table->schema()))};
  return Unwrap(arrow::TableBatchReader(*table).ToRecordBatches());
}

// All of the stream after `empty`, which `shrink` makes less of each time that it has doubled.
Batches Collect(const BatchStream& stream, BatchPtr empty, const Execution& execution,
                const std::function<Batches(const Batches&)>& shrink) {
  const int64_t most_bytes = execution.thread_bytes() * execution.threads() / 2;
  Batches held = {std::move(empty)};
  int64_t bytes = 0;
  int64_t shrunk_bytes = 0;
  while (BatchPtr batch = stream()) {
    bytes += BytesOf(*batch);
    held.push_back(std::move(batch));
    if (bytes < std::min(most_bytes, (2 * shrunk_bytes) + (16 * kMiB))) continue;
    held = shrink(held);
    bytes = 0;
    for (const BatchPtr& each : held) bytes += BytesOf(*each);
    shrunk_bytes = bytes;
    if (4 * bytes > 3 * most_bytes) {
      throw Error(
          ErrorCode::kOutOfMemory,
          fmt::format(
              "its groups or sorted rows take more than the {} that the memory limit leaves them",
              FormatBytes(most_bytes)),
          "Raise --memory-limit, ask for fewer, or hand the table to DuckDB or Polars.");
    }
  }
  return held;
}

BatchPtr EmptyBatch(const Field& schema) {
  return Unwrap(arrow::RecordBatch::MakeEmpty(ArrowSchemaOf(schema)));
}

ArrayPtr CastSafely(const ArrayPtr& values, std::shared_ptr<arrow::DataType> type) {
  const auto options = arrow::compute::CastOptions::Safe(std::move(type));
  return Compute("cast", {values}, &options).make_array();
}

// Arrow's sums wrap around, so they get room that no table fills.
ArrayPtr WithRoomToSum(const ArrayPtr& values, const Type& type) {
  constexpr int kSpareDigits = 10;
  if (type.precision > kMaxDigits - kSpareDigits)
    return CastSafely(values, arrow::decimal256(2 * kMaxDigits, type.scale));
  return type.kind == TypeKind::kLong ? CastSafely(values, arrow::decimal128(kMaxDigits, 0))
                                      : values;
}

// Then it is enough to give room to their sums.
LAKETILE_VECTORIZED bool CannotOverflow(const arrow::Array& values) {
  if (values.type_id() != arrow::Type::INT64) return false;
  uint64_t bits = 0;
  for (const int64_t value : std::span(values.data()->GetValues<int64_t>(1), values.length()))
    bits |= static_cast<uint64_t>(value < 0 ? ~value : value);
  return std::bit_width(bits) + std::bit_width(static_cast<uint64_t>(values.length())) < 63;
}

// Each thread folds batches by themselves, and those results are folded again. Values that are to
// be counted once stay keys until the last step.
class Grouping {
 public:
  Grouping(const Field& input, std::span<const Measure> measures)
      : input_(&input),
        measures_(measures),
        keys_(input.children.size() - measures.size()),
        result_(input) {
    for (size_t i = 0; i < measures.size(); ++i)
      result_.children[keys_ + i] = {.name = input.children[keys_ + i].name,
                                     .type = measures[i].type};
  }

  enum class Step : uint8_t { kFirst, kMiddle, kLast };

  [[nodiscard]] const Field& result() const { return result_; }

  [[nodiscard]] BatchPtr Prepared(const arrow::RecordBatch& batch) const {
    NamedColumns columns;
    for (int i = 0; i < batch.num_columns(); ++i) {
      const auto is = [&](Fold fold) {
        return std::cmp_greater_equal(i, keys_) && measures_[i - keys_].fold == fold;
      };
      ArrayPtr column = batch.column(i);
      if (std::cmp_less(i, keys_) || is(Fold::kCountDistinct)) column = Normalized(column);
      columns.Add(std::to_string(i), is(Fold::kSum) && !CannotOverflow(*column)
                                         ? WithRoomToSum(column, input_->children[i].type)
                                         : column);
    }
    return columns.ToBatch(batch.num_rows());
  }

  [[nodiscard]] Batches Run(const Batches& batches, Step step) const {
    constexpr std::array kFunctions = {"count", "count_distinct", "sum", "min", "max"};
    std::vector<arrow::FieldRef> keys;
    std::vector<arrow::compute::Aggregate> aggregates;
    for (size_t i = 0; i < input_->children.size(); ++i) {
      const std::string name = std::to_string(i);
      Fold fold = i < keys_ ? Fold::kCount : measures_[i - keys_].fold;
      if (i < keys_ || (fold == Fold::kCountDistinct && step != Step::kLast)) {
        keys.emplace_back(name);
        continue;
      }
      if (fold == Fold::kCount && step != Step::kFirst) fold = Fold::kSum;
      aggregates.emplace_back(kFunctions[static_cast<size_t>(fold)], arrow::FieldRef(name), name);
    }
    for (arrow::compute::Aggregate& aggregate : aggregates)
      aggregate.function.insert(0, keys.empty() ? "" : "hash_");
    if (batches.size() == 1 && keys.size() == 1) {
      if (const BatchPtr folded = FoldByDenseKey(*batches[0], keys[0], aggregates)) return {folded};
    }
    return RunNode(batches, {"aggregate",
                             acero::AggregateNodeOptions(std::move(aggregates), std::move(keys))});
  }

  [[nodiscard]] BatchPtr First(const arrow::RecordBatch& batch) const {
    const BatchPtr folded =
        Unwrap(arrow::ConcatenateRecordBatches(Run({Prepared(batch)}, Step::kFirst)));
    NamedColumns columns{.names = folded->schema()->field_names(), .arrays = folded->columns()};
    for (size_t i = 0; i < measures_.size(); ++i) {
      const Type& type = input_->children[keys_ + i].type;
      ArrayPtr& sums = columns.arrays[folded->schema()->GetFieldIndex(std::to_string(keys_ + i))];
      if (measures_[i].fold == Fold::kSum && type.kind == TypeKind::kLong)
        sums = WithRoomToSum(sums, type);
    }
    return columns.ToBatch(folded->num_rows());
  }

  [[nodiscard]] BatchPtr Finished(const arrow::RecordBatch& batch) const {
    arrow::ArrayVector columns;
    for (const Field& field : result_.children) {
      try {
        columns.push_back(
            CastSafely(batch.GetColumnByName(std::to_string(columns.size())), ArrowTypeOf(field)));
      } catch (const Error&) {
        throw Error(ErrorCode::kInvalidData,
                    fmt::format("a sum overflows the type {}", TypeName(field.type)),
                    "Cast its values to a double.");
      }
    }
    return arrow::RecordBatch::Make(ArrowSchemaOf(result_), batch.num_rows(), std::move(columns));
  }

 private:
  const Field* input_;
  std::span<const Measure> measures_;
  size_t keys_;
  Field result_;
};

// Arrow puts nulls and NaNs at one end whatever the order, so flags for them go before each key.
Batches Sort(const Batches& batches, const std::shared_ptr<arrow::Schema>& schema,
             std::span<const SortColumn> order, int64_t wanted) {
  using arrow::compute::SortOrder;
  std::shared_ptr<arrow::Table> table =
      Unwrap(Unwrap(arrow::Table::FromRecordBatches(batches))->CombineChunks());
  if (table->num_rows() == 0) return batches;
  std::vector<arrow::compute::SortKey> keys;
  for (const SortColumn& key : order) {
    const auto column = table->column(static_cast<int>(key.column));
    const auto add = [&](int place, bool is_descending) {
      keys.emplace_back(place, is_descending ? SortOrder::Descending : SortOrder::Ascending);
    };
    const auto add_flag = [&](const char* function, bool is_descending) {
      add(table->num_columns(), is_descending);
      table =
          Unwrap(table->AddColumn(table->num_columns(), arrow::field(function, arrow::boolean()),
                                  Compute(function, {column}).chunked_array()));
    };
    if (column->null_count() > 0) add_flag("is_null", key.has_nulls_first);
    if (arrow::is_floating(column->type()->id()) &&
        Compute("any", {Compute("is_nan", {column})}) == arrow::Datum(true))
      add_flag("is_nan", key.is_descending);
    add(static_cast<int>(key.column), key.is_descending);
  }
  // A heap finds the first few far faster than a sort of all.
  if (wanted > 0 && wanted < table->num_rows() / 16) {
    const arrow::compute::SelectKOptions first(wanted, keys);
    const BatchPtr all = Unwrap(table->CombineChunksToBatch());
    table = Compute("take", {table, Compute("select_k_unstable", {all}, &first)}).table();
  }
  Batches sorted = RunNode(Unwrap(arrow::TableBatchReader(*table).ToRecordBatches()),
                           {"order_by", acero::OrderByNodeOptions(arrow::compute::Ordering(keys))});
  for (BatchPtr& batch : sorted) {
    const arrow::ArrayVector& columns = batch->columns();
    batch = arrow::RecordBatch::Make(
        schema, batch->num_rows(),
        arrow::ArrayVector(columns.begin(), columns.begin() + schema->num_fields()));
  }
  return sorted;
}

// As copies, which do not keep the others in memory.
Batches FirstRows(Batches batches, int64_t wanted) {
  for (BatchPtr& batch : batches) {
    const int64_t rows = std::min(wanted, batch->num_rows());
    batch = Unwrap(arrow::ConcatenateRecordBatches({batch->Slice(0, rows), batch->Slice(0, 0)}));
    wanted -= rows;
  }
  return batches;
}

int64_t CountRows(const Batches& batches) {
  int64_t rows = 0;
  for (const BatchPtr& batch : batches) rows += batch->num_rows();
  return rows;
}

}  // namespace

Relation Grouped(const Relation& input, std::span<const Measure> measures, Execution& execution) {
  const Grouping grouping(input.schema, measures);
  const BatchStream folded = Mapped(input.open(), execution,
                                    [&](const BatchPtr& batch) { return grouping.First(*batch); });
  const Batches held = Collect(
      folded, grouping.First(*EmptyBatch(input.schema)), execution,
      [&](const Batches& batches) { return grouping.Run(batches, Grouping::Step::kMiddle); });
  Batches groups = grouping.Run(held, Grouping::Step::kLast);
  for (BatchPtr& batch : groups) batch = grouping.Finished(*batch);
  return Held(grouping.result(), std::move(groups));
}

Relation Sorted(const Relation& input, std::span<const SortColumn> order, int64_t wanted,
                Execution& execution) {
  const BatchPtr empty = EmptyBatch(input.schema);
  const auto shrink = [&](const Batches& batches) {
    return CountRows(batches) / 2 < wanted
               ? batches
               : FirstRows(Sort(batches, empty->schema(), order, wanted), wanted);
  };
  const BatchStream candidates = Mapped(input.open(), execution, [&](const BatchPtr& batch) {
    const Batches kept = shrink({batch});
    return kept.size() == 1 ? kept[0] : Unwrap(arrow::ConcatenateRecordBatches(kept));
  });
  return Held(input.schema,
              Sort(Collect(candidates, empty, execution, shrink), empty->schema(), order, wanted));
}

}  // namespace laketile::sql
