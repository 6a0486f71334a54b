#pragma once

#include <span>

#include "laketile/rewrite/row_writer_internal.h"

namespace laketile {

/// The change data files of one commit. Readers take a commit that has any by those alone, so they
/// must hold all of its changes.
class ChangeFeed {
 public:
  /// `data` is how the commit's data files are written.
  ChangeFeed(const Snapshot& table, RowWriterOptions data, OutputFiles& outputs,
             Execution& execution);

  /// The batches have the table's columns. `change` is such as "insert" or "delete".
  void Add(std::string_view change, std::span<const BatchPtr> batches);

  [[nodiscard]] std::vector<DataFile> Finish() { return writer_.Finish(); }

 private:
  RowWriter writer_;
};

}  // namespace laketile
