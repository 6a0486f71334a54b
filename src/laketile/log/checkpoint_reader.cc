#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/error.h"
#include "laketile/log/checkpoint_reader_internal.h"
#include "laketile/log/checkpoint_record_internal.h"

namespace laketile {
namespace {

// Sets of columns that are decoded side by side, longest first. Most checkpoints are one row group.
enum Part : uint8_t { kStats, kOtherActions, kMaps, kPath, kOtherFields, kParts };

// A column of each part, for the same few thousand rows.
using Batches = std::array<std::vector<ColumnTree>, kParts>;

std::optional<Part> PartOf(const std::string& action, const std::string& field,
                           WantedFiles wanted) {
  constexpr std::array<std::string_view, 5> kWholeActions = {"metaData", "protocol",
                                                             "domainMetadata", "sidecar", "txn"};
  constexpr std::array<std::string_view, 4> kOfTombstones = {"path", "size", "deletionTimestamp",
                                                             "deletionVector"};
  if (action == "add") {
    if (!wanted.adds || field == "partitionValues_parsed" || field == "dataChange")
      return std::nullopt;
    if (field == "stats") return kStats;
    if (field == "path") return kPath;
    return field == "tags" || field == "partitionValues" ? kMaps : kOtherFields;
  }
  const bool is_wanted = action == "remove"
                             ? wanted.removes && std::ranges::contains(kOfTombstones, field)
                             : std::ranges::contains(kWholeActions, action);
  return is_wanted ? std::optional(kOtherActions) : std::nullopt;
}

// Makes one `add` of the parts that hold its fields, in each batch.
const std::vector<ColumnTree>& JoinAdds(Batches& group) {
  std::vector<ColumnTree>& joined = group[kPath];
  const auto length = [](const ColumnTree& batch) { return batch.array->length(); };
  for (const Part part : {kOtherFields, kMaps, kStats}) {
    if (group[part].empty()) continue;
    if (joined.empty()) throw Error(ErrorCode::kCorruptLog, "its adds have no 'path'");
    if (!std::ranges::equal(group[part], joined, {}, length, length))
      throw Error(ErrorCode::kCorruptLog, "its columns differ in length");
    for (size_t batch = 0; batch < joined.size(); ++batch) {
      std::ranges::move(group[part][batch].children.front().children,
                        std::back_inserter(joined[batch].children.front().children));
    }
  }
  return joined;
}

class CheckpointReader {
 public:
  CheckpointReader(std::span<const char> file, WantedFiles wanted)
      : source_(std::make_shared<arrow::io::BufferReader>(
            std::make_shared<arrow::Buffer>(std::string_view(file.data(), file.size())))),
        footer_(parquet::ReadMetaData(source_)) {
    const parquet::SchemaDescriptor& schema = *footer_->schema();
    const std::optional<int64_t> adds = CountValues("add.path");
    const bool has_all_stats = adds && CountValues("add.stats") == adds;
    // No file holds as many paths as bytes, whatever a damaged footer says.
    if (wanted.adds) expected_adds_ = std::clamp<int64_t>(adds.value_or(0), 0, std::ssize(file));
    for (int i = 0; i < schema.num_columns(); ++i) {
      const std::vector<std::string> path = schema.Column(i)->path()->ToDotVector();
      if (path.size() < 2 || (has_all_stats && path[1] == "stats_parsed")) continue;
      if (const auto part = PartOf(path[0], path[1], wanted)) leaves_[*part].push_back(i);
    }
  }

  Actions Read(Execution& execution) {
    Actions actions;
    std::vector<Batches> groups(footer_->num_row_groups());
    execution.ForEach((groups.size() * kParts) + 1, [&](size_t item) {
      const size_t group = item / kParts;
      if (group < groups.size()) {
        groups[group][item % kParts] = Decode(static_cast<int>(group), item % kParts);
      } else {
        // Fresh memory is slow to come by, so it is had meanwhile.
        actions.adds.reserve(WithRoomForCommits(expected_adds_));
        actions.adds.resize(expected_adds_);
      }
    });

    std::vector<std::pair<const ColumnTree*, size_t>> batches_of_adds;
    size_t count = 0;
    KnownMaps maps;
    for (Batches& group : groups) {
      for (const ColumnTree& batch : JoinAdds(group)) {
        const ColumnTree& adds = batch.children.front();
        batches_of_adds.emplace_back(&adds, count);
        count += adds.array->length() - adds.array->null_count();
      }
      for (const ColumnTree& others : group[kOtherActions]) {
        for (int64_t row = 0; row < others.array->length(); ++row)
          ReadAction(ArrowRecord(others, row, maps), actions);
      }
    }
    actions.adds.resize(count);
    execution.ForEach(batches_of_adds.size(), [&](size_t i) {
      auto [adds, next] = batches_of_adds[i];
      KnownMaps own_maps;
      for (int64_t row = 0; row < adds->array->length(); ++row) {
        if (adds->array->IsValid(row))
          actions.adds.at(next++) = ReadAdd(ArrowRecord(*adds, row, own_maps));
      }
    });
    return actions;
  }

 private:
  // How many are not null, if the footer tells.
  [[nodiscard]] std::optional<int64_t> CountValues(const std::string& column) const {
    const int leaf = footer_->schema()->ColumnIndex(column);
    if (leaf < 0) return std::nullopt;
    int64_t count = 0;
    for (int group = 0; group < footer_->num_row_groups(); ++group) {
      const auto chunk = footer_->RowGroup(group)->ColumnChunk(leaf);
      const auto stats = chunk->statistics();
      if (!stats || !stats->HasNullCount()) return std::nullopt;
      count += std::clamp<int64_t>(stats->num_values(), 0, kMaxLoggedSize);
    }
    return count;
  }

  [[nodiscard]] std::vector<ColumnTree> Decode(int group, size_t part) const {
    const std::vector<int>& leaves = leaves_[part];
    if (leaves.empty()) return {};
    parquet::ReaderProperties checked;
    checked.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_batch_size(4096);
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    const auto reader = Unwrap(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(), parquet::ParquetFileReader::Open(source_, checked, footer_),
        properties));
    const auto stream = Unwrap(reader->GetRecordBatchReader({group}, leaves));
    std::vector<ColumnTree> batches;
    int64_t rows = 0;
    while (const std::shared_ptr<arrow::RecordBatch> batch = Unwrap(stream->Next())) {
      rows += batch->num_rows();
      // Nearly all rows are adds, and nulls take memory too.
      const auto is_empty = [](const auto& action) {
        return action->null_count() == action->length();
      };
      if (part == kOtherActions && std::ranges::all_of(batch->columns(), is_empty)) continue;
      batches.emplace_back(*footer_->schema()->group_node(), Unwrap(batch->ToStructArray()));
    }
    if (rows != footer_->RowGroup(group)->num_rows())
      throw Error(ErrorCode::kCorruptLog, "a column is cut off");
    return batches;
  }

  std::shared_ptr<arrow::io::RandomAccessFile> source_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::array<std::vector<int>, kParts> leaves_;
  size_t expected_adds_ = 0;
};

}  // namespace

Actions ParseParquetActions(std::span<const char> file, WantedFiles wanted, Execution& execution) {
  return CheckpointReader(file, wanted).Read(execution);
}

}  // namespace laketile
