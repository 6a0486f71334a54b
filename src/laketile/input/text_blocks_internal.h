#pragma once

#include <arrow/io/interfaces.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "laketile/base/buffer_internal.h"
#include "laketile/base/error.h"
#include "laketile/base/execution_internal.h"

namespace laketile {

/// A file of text in blocks of whole rows, which threads can parse side by side.
class TextBlocks {
 public:
  /// How many bytes the whole rows at the start of a text take.
  using RowFinder = std::function<size_t(std::string_view)>;

  /// It is decompressed if its extension says so. `execution` must outlive it.
  TextBlocks(const std::string& path, RowFinder find_rows, Execution& execution);

  /// A few for each thread, and none at the end. They last until the next call. Each is given to
  /// `parse`, with its index, while the next is read. Throws Error(kInvalidData) for a row that is
  /// too long or has no end.
  [[nodiscard]] std::vector<std::string_view> Next(
      const std::function<void(size_t, std::string_view)>& parse = nullptr);
  [[nodiscard]] size_t most_blocks() const { return blocks_.size(); }

 private:
  /// Reads as much again as it holds, or more. False at the end of the file.
  bool Fill(Buffer<char>& block);
  [[nodiscard]] std::string_view ReadBlock(Buffer<char>& block);

  std::shared_ptr<arrow::io::InputStream> file_;
  RowFinder find_rows_;
  Execution* execution_;
  std::vector<Buffer<char>> blocks_;
  /// The start of a row that the last block cut off.
  std::string rest_;
  bool is_at_start_ = true;
};

/// A RowFinder for rows that hold no line break.
[[nodiscard]] inline size_t FindLines(std::string_view text) {
  return text.find_last_of("\r\n") + 1;
}

/// For what one of Arrow's parsers has said. `advice` is for a fault in its syntax.
[[nodiscard]] Error TextError(const std::string& message, std::string advice);

[[nodiscard]] Error NotUtf8();

/// By the file's extension.
[[nodiscard]] bool IsCompressed(const std::string& path);

}  // namespace laketile
