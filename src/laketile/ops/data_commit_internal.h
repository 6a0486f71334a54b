#pragma once

#include "laketile/input/row_rules_internal.h"
#include "laketile/ops/change_feed_internal.h"
#include "laketile/ops/row_removal_internal.h"
#include "laketile/ops/write.h"
#include "laketile/rewrite/file_columns_internal.h"

namespace laketile {

struct FileChoices {
  bool vorder = false;
  bool is_optimized = false;
  int64_t target_bytes = 0;
};

/// By the write's options, the table and the settings.
[[nodiscard]] FileChoices ChooseFiles(const WriteOptions& options, const Snapshot& table,
                                      const Settings& settings);

/// One commit that changes a table's rows, and the files that it takes. Those are removed with it
/// unless it is committed.
class DataCommit {
 public:
  /// `table` is as it is to be after `changes`. It and the operation must outlive this.
  DataCommit(Operation& operation, const Snapshot& table, Actions changes, FileChoices choices);

  [[nodiscard]] const Actions& actions() const { return actions_; }
  /// The files that it has written for the table's rows.
  [[nodiscard]] const std::vector<DataFile>& added() const { return added_; }

  /// Throws Error(kInvalidOperation) if the table is append-only. `removal` must outlive this.
  void Remove(const RowRemoval& removal);

  /// Comes before any rows. Readers work out the changes of whole files themselves, so the change
  /// feed is written only if the removal splits files, or with `updates_rows`.
  void StartFiles(bool updates_rows);
  [[nodiscard]] bool logs_changes() const { return changes_.has_value(); }
  /// The column that each batch needs for the ids of updated rows, if any.
  [[nodiscard]] const std::optional<std::string>& id_column() const { return id_column_; }

  void AddRows(std::span<const BatchPtr> batches);
  /// As ChangeFeed::Add, if changes are logged.
  void AddChanges(std::string_view change, std::span<const BatchPtr> batches);
  void FinishFiles();

  /// Keeps the other rows of the files that the removal splits. They come before FinishFiles. The
  /// first returns their count.
  int64_t CopyTheRest(std::optional<bool> vorder);
  void MarkAsDeleted();

  /// Notes how far the identity columns have counted over that many new rows.
  void RaiseIdentityMarks(const RowRules& rules, int64_t rows);

  /// Empty if there is nothing to commit. Throws Error(kCommitConflict) if another writer has
  /// changed what it has read, which with `has_read_all` is every row.
  std::optional<int64_t> Commit(CommitInfo info, bool has_read_all);
  /// Whether that was why Commit threw.
  [[nodiscard]] bool was_overtaken() const { return was_overtaken_; }

 private:
  void MergeSmallFiles();
  [[nodiscard]] std::optional<std::string> ConflictWith(const Rivals& rivals,
                                                        bool has_read_all) const;

  Operation* operation_;
  const Snapshot* table_;
  FileChoices choices_;
  FileColumns columns_;
  OutputFiles outputs_;
  Actions actions_;
  const RowRemoval* removal_ = nullptr;
  std::optional<std::string> id_column_;
  std::optional<RowWriter> writer_;
  std::optional<ChangeFeed> changes_;
  int64_t rows_ = 0;
  std::vector<DataFile> copies_;
  std::vector<DataFile> added_;
  std::vector<DataFile> vector_files_;
  bool was_overtaken_ = false;
};

}  // namespace laketile
