#pragma once

#include "laketile/base/batch_stream_internal.h"
#include "laketile/ops/operation_internal.h"
#include "laketile/parquet/set_aside_internal.h"
#include "laketile/rewrite/output_files_internal.h"
#include "laketile/rewrite/scanner_internal.h"

namespace laketile {

/// Picks rows of a table.
struct RowChooser {
  /// The top-level columns that it needs, beside the filter's.
  std::vector<std::string> names;
  /// Those of a batch, ascending. It is called from many threads. Null picks every row, unread.
  std::function<Buffer<uint32_t>(const arrow::RecordBatch&)> choose;
};

/// Picks what the filter's predicate matches, or all rows if it has none.
[[nodiscard]] RowChooser ChooseMatching(const FileFilter& filter);

/// Takes rows out of a table.
class RowRemoval {
 public:
  /// Finds them where the filter may match. `table` is the operation's, but for columns that it is
  /// about to gain. The first three arguments must outlive it.
  RowRemoval(Operation& operation, const Snapshot& table, const FileFilter& filter,
             const RowChooser& chooser);

  /// The files that hold any.
  [[nodiscard]] const std::vector<DataFile>& files() const { return files_; }
  [[nodiscard]] int64_t rows() const { return rows_; }
  /// Whether some of those files also hold rows that stay.
  [[nodiscard]] bool splits_files() const { return !splits_.empty(); }

  /// The rows that go, with these top-level columns or that of their ids.
  [[nodiscard]] BatchStream Read(const std::vector<std::string>& names) const;

  /// Has CopyTheRest keep those columns for the Read that follows it, as far as memory allows.
  void SetAside(const std::vector<std::string>& names);

  /// New files with the rows that stay. `vorder` is as in a RewritePlan.
  [[nodiscard]] std::vector<DataFile> CopyTheRest(std::optional<bool> vorder, int64_t target_bytes,
                                                  OutputFiles& outputs) const;

  /// The same files as they are, with deletion vectors. The files of those go into `written`.
  [[nodiscard]] std::vector<DataFile> MarkAsDeleted(OutputFiles& outputs,
                                                    std::vector<DataFile>& written) const;

  /// Why the removal may no longer be committed.
  [[nodiscard]] std::optional<std::string> ConflictWith(const Rivals& rivals) const;

 private:
  struct Split {
    DataFile file;
    int64_t stored_rows = 0;
    int64_t chosen_rows = 0;
    /// These two are empty unless some of its rows go and some stay. The second also has those that
    /// were deleted before.
    RowMask chosen;
    RowMask gone;
    std::unique_ptr<SetAsideRows> aside;
  };

  [[nodiscard]] Split Search(std::vector<Scanner::Cursor> cursors, const RowChooser& chooser,
                             const DataFile& file) const;

  Operation* operation_;
  const Snapshot* table_;
  const FileFilter* filter_;
  /// Those that statistics did not rule out.
  std::vector<DataFile> read_;
  std::vector<DataFile> files_;
  MemoryBudget aside_budget_{0};
  std::vector<Split> splits_;
  int64_t rows_ = 0;
};

}  // namespace laketile
