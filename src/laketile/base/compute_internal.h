#pragma once

#include <arrow/datum.h>

#include <memory>
#include <string>
#include <vector>
#include "laketile/base/buffer_internal.h"
#include "laketile/base/error.h"

namespace arrow::compute {
class FunctionOptions;
}  // namespace arrow::compute

namespace laketile {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

/// Registers Arrow's kernels, which takes a few milliseconds the first time.
void LoadKernels();

/// Calls one of Arrow's functions. Throws Error(kInvalidData) where it refuses a value.
[[nodiscard]] arrow::Datum Compute(const std::string& function,
                                   const std::vector<arrow::Datum>& arguments,
                                   const arrow::compute::FunctionOptions* options = nullptr);

/// An array as it is, or a scalar repeated.
[[nodiscard]] ArrayPtr AsArray(const arrow::Datum& values, int64_t rows);

/// The places of the flags that are true. None is null.
[[nodiscard]] Buffer<uint32_t> TrueRows(const arrow::BooleanArray& flags);

[[nodiscard]] ArrayPtr TakeRows(const ArrayPtr& array, std::span<const uint32_t> rows);
[[nodiscard]] BatchPtr TakeRows(const arrow::RecordBatch& batch, std::span<const uint32_t> rows);

/// A batch in the making.
struct NamedColumns {
  std::vector<std::string> names;
  std::vector<ArrayPtr> arrays;

  void Add(std::string name, ArrayPtr array) {
    names.push_back(std::move(name));
    arrays.push_back(std::move(array));
  }

  [[nodiscard]] BatchPtr ToBatch(int64_t rows) const;
};

/// About what a batch keeps in memory.
[[nodiscard]] int64_t BytesOf(const arrow::RecordBatch& batch);

}  // namespace laketile
