#include <arrow/array/util.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/initialize.h>
#include <arrow/compute/registry.h>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_run_reader.h>
#include <arrow/util/byte_size.h>
#include <numeric>
#include <ranges>
#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/compute_internal.h"
#include "laketile/base/error.h"

namespace laketile {

namespace {

// Of a slice, only its own part.
int64_t BytesOf(const arrow::ArrayData& data) {
  const arrow::Type::type id = data.type->id();
  if (arrow::is_primitive(id) || arrow::is_decimal(id))
    return data.length * data.type->bit_width() / 8;
  if (arrow::is_binary_like(id) && data.length > 0) {
    const auto* offsets = data.GetValues<int32_t>(1);
    return offsets[data.length] - offsets[0] +
           (data.length * static_cast<int64_t>(sizeof(int32_t)));
  }
  // Arrow's own count takes microseconds, and does not know every layout.
  const arrow::Result<int64_t> used = arrow::util::ReferencedBufferSize(data);
  return used.ok() ? *used : arrow::util::TotalBufferSize(data);
}

}  // namespace

void LoadKernels() {
  static const arrow::Status kStatus = arrow::compute::Initialize();
  Check(kStatus);
}

arrow::Datum Compute(const std::string& function, const std::vector<arrow::Datum>& arguments,
                     const arrow::compute::FunctionOptions* options) {
  LoadKernels();
  arrow::Result<arrow::Datum> result = arrow::compute::CallFunction(function, arguments, options);
  if (result.status().IsInvalid()) throw Error(ErrorCode::kInvalidData, result.status().message());
  return Unwrap(std::move(result));
}

ArrayPtr AsArray(const arrow::Datum& values, int64_t rows) {
  return values.is_scalar() ? Unwrap(arrow::MakeArrayFromScalar(*values.scalar(), rows))
                            : values.make_array();
}

int64_t BytesOf(const arrow::RecordBatch& batch) {
  constexpr int64_t kBytesPerArray = 512;
  int64_t bytes = 0;
  for (const auto& column : batch.column_data()) bytes += kBytesPerArray + BytesOf(*column);
  return bytes;
}

Buffer<uint32_t> TrueRows(const arrow::BooleanArray& flags) {
  Buffer<uint32_t> rows(flags.true_count());
  uint32_t* next = rows.data();
  if (rows.empty()) return rows;
  arrow::internal::VisitSetBitRunsVoid(flags.values(), flags.offset(), flags.length(),
                                       [&](int64_t first, int64_t count) {
                                         std::iota(next, next + count, first);
                                         next += count;
                                       });
  return rows;
}

ArrayPtr TakeRows(const ArrayPtr& array, std::span<const uint32_t> rows) {
  if (std::ranges::equal(rows,
                         std::views::iota(uint32_t{0}, static_cast<uint32_t>(array->length()))))
    return array;
  const arrow::UInt32Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  return Compute("take", {array, indices}).make_array();
}

BatchPtr TakeRows(const arrow::RecordBatch& batch, std::span<const uint32_t> rows) {
  arrow::ArrayVector columns = batch.columns();
  for (ArrayPtr& column : columns) column = TakeRows(column, rows);
  return arrow::RecordBatch::Make(batch.schema(), std::ssize(rows), std::move(columns));
}

BatchPtr NamedColumns::ToBatch(int64_t rows) const {
  arrow::FieldVector fields;
  for (size_t i = 0; i < names.size(); ++i)
    fields.push_back(arrow::field(names[i], arrays[i]->type()));
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows, arrays);
}

}  // namespace laketile
