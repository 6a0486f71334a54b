#pragma once

#include <arrow/buffer.h>
#include <parquet/properties.h>

#include <memory>
#include <span>

namespace laketile {

/// One Parquet file with the row groups of these, whose pages it copies as they are. They have the
/// same schema, and were written with `properties`. Page indexes and footer keys are left out.
[[nodiscard]] std::shared_ptr<arrow::Buffer> JoinFiles(
    std::span<const std::shared_ptr<arrow::Buffer>> files,
    const std::shared_ptr<parquet::WriterProperties>& properties);

}  // namespace laketile
