#include "laketile/parquet/file_join_internal.h"

#include <arrow/io/memory.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <map>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/units.h"

namespace laketile {
namespace {

std::shared_ptr<parquet::FileMetaData> FooterOf(const std::shared_ptr<arrow::Buffer>& file) {
  return parquet::ReadMetaData(std::make_shared<arrow::io::BufferReader>(file));
}

void CopyChunk(const arrow::Buffer& file, const parquet::ColumnChunkMetaData& chunk,
               arrow::io::OutputStream& out, parquet::ColumnChunkMetaDataBuilder& copy) {
  const bool coded = chunk.has_dictionary_page();
  const int64_t from = coded ? chunk.dictionary_page_offset() : chunk.data_page_offset();
  const int64_t to = Unwrap(out.Tell());
  Check(out.Write(file.data() + from, chunk.total_compressed_size()));
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  for (const auto& [kind, encoding, count] : chunk.encoding_stats())
    (kind == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[encoding] = count;
  if (const auto statistics = chunk.encoded_statistics()) copy.SetStatistics(*statistics);
  copy.Finish(chunk.num_values(), coded ? to : 0, -1, to + chunk.data_page_offset() - from,
              chunk.total_compressed_size(), chunk.total_uncompressed_size(), coded,
              /*dictionary_fallback=*/coded && data_pages.size() > 1, dictionary_pages, data_pages);
}

}  // namespace

std::shared_ptr<arrow::Buffer> JoinFiles(
    std::span<const std::shared_ptr<arrow::Buffer>> files,
    const std::shared_ptr<parquet::WriterProperties>& properties) {
  if (files.size() == 1) return files.front();
  int64_t bytes = kKiB;
  for (const auto& file : files) bytes += file->size();
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create(bytes));
  Check(out->Write("PAR1", 4));
  const auto first = FooterOf(files.front());
  const auto joined = parquet::FileMetaDataBuilder::Make(first->schema(), properties);
  for (const auto& file : files) {
    const auto footer = FooterOf(file);
    for (int index = 0; index < footer->num_row_groups(); ++index) {
      const auto group = footer->RowGroup(index);
      parquet::RowGroupMetaDataBuilder& copy = *joined->AppendRowGroup();
      copy.set_num_rows(group->num_rows());
      for (int leaf = 0; leaf < group->num_columns(); ++leaf)
        CopyChunk(*file, *group->ColumnChunk(leaf), *out, *copy.NextColumnChunk());
      copy.Finish(group->total_byte_size());
    }
  }
  parquet::WriteFileMetaData(*joined->Finish(), out.get());
  return Unwrap(out->Finish());
}

}  // namespace laketile
