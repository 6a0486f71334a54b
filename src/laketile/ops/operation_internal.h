#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <unordered_set>
#include "laketile/base/execution_internal.h"
#include "laketile/log/commit_internal.h"
#include "laketile/storage/store.h"

namespace laketile {

/// One run of a command on a table.
class Operation {
 public:
  /// Loads the table, runs `body`, and words any failure as "cannot <verb> '<table>': cause.
  /// State. Advice." Returns the warnings.
  static std::vector<std::string> Run(std::string_view verb, Store& store, const RunOptions& run,
                                      const LoadOptions& load,
                                      const std::function<void(Operation&)>& body);

  /// The same for one that only reads the log, on the threads of `shared`.
  static std::vector<std::string> Read(std::string_view verb, Store& store, Execution& shared,
                                       const std::function<void(Operation&)>& body);

  [[nodiscard]] Store& store() const { return *store_; }
  [[nodiscard]] Execution& execution() { return execution_; }
  [[nodiscard]] const Settings& settings() const { return execution_.settings(); }
  [[nodiscard]] bool dry_run() const { return dry_run_; }
  [[nodiscard]] const LoadedTable& table() const { return table_; }
  [[nodiscard]] const Snapshot& snapshot() const { return table_.snapshot; }

  [[nodiscard]] bool knows_files() const { return load_.files; }

  /// Moves on to the table's latest version. Whatever pointed into the snapshot is then invalid.
  void Reload();

  /// Puts files that it has committed into the snapshot, in place of those that it has removed.
  /// Such a snapshot tells whether more is to be done; to do it takes a Reload.
  void Assume(const std::unordered_set<std::string>& removed_paths, std::vector<DataFile> added);

  /// The snapshot with its files and tombstones, which its own then lacks.
  [[nodiscard]] Snapshot TakeFiles();

  /// For what is planned from the snapshot. The first call throws if no commit could succeed.
  Committer& committer();

  /// Committer::Commit, and then the checkpoint that may be due, whose failure is only a warning.
  std::optional<int64_t> Commit(const Committer::Proposal& propose);

  /// The newest checkpoint that it has read or written, or -1.
  [[nodiscard]] int64_t checkpoint_version() const { return table_.checkpoint_version; }
  /// The newest version that it has read or committed.
  [[nodiscard]] int64_t latest_version() const;
  /// Writes a checkpoint of that version. After a commit, a failure is only a warning.
  void Checkpoint();

  /// Those that it has committed.
  [[nodiscard]] const std::vector<int64_t>& versions() const { return versions_; }

  /// What an error is to say of the table from now on, in place of what was committed.
  void SetState(std::string state) { state_ = std::move(state); }

 private:
  Operation(Store& store, const RunOptions& run, const LoadOptions& load)
      : store_(&store), execution_(run), dry_run_(run.dry_run), load_(load) {}

  Operation(Store& store, Execution& shared)
      : store_(&store),
        execution_(Execution::Beside(shared)),
        dry_run_(true),
        load_{.oldest_first = false},
        state_("") {}

  std::vector<std::string> LoadAndRun(std::string_view verb,
                                      const std::function<void(Operation&)>& body);
  [[nodiscard]] std::string DescribeState(bool outcome_is_known) const;

  Store* store_;
  Execution execution_;
  bool dry_run_;
  LoadOptions load_;
  LoadedTable table_;
  std::optional<Committer> committer_;
  std::vector<int64_t> versions_;
  std::optional<std::string> state_;
};

/// Runs `body`, and words any failure as Operation::Run does. Those of other libraries get the code
/// `foreign`.
void Attempt(std::string_view verb, const std::string& location, const std::function<void()>& body,
             ErrorCode foreign = ErrorCode::kInternal);

/// How often an operation plans again after another writer has spoilt its plan.
inline constexpr int kMaxReplans = 5;

/// Throws the Error(kCommitConflict) for giving up on `conflict`, which Rivals gave.
[[noreturn]] void ThrowGaveUp(const std::string& conflict);

}  // namespace laketile
