#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "laketile/base/units.h"
#include "laketile/delta/checkpoint_policy_internal.h"
#include "laketile/delta/vorder_policy_internal.h"
#include "laketile/plan/diagnosis_internal.h"
#include "laketile/plan/grouping_internal.h"
#include "laketile/plan/sizing_internal.h"

namespace laketile {
namespace {

// These fit every result of Fabric's own check that its users have published.
constexpr int64_t kSmallFileRows = 250'000;
constexpr int64_t kLeastSmallFiles = 10;
constexpr int64_t kTrivialTableRows = 1024;
constexpr double kMostDeletedShare = 0.1;
// Fabric's auto compaction starts at this many, however large the table.
constexpr int64_t kSmallFilesInAnyTable = 50;

void AddTo(FileTotal& total, const Group& group) {
  total.files += std::ssize(group.inputs);
  total.bytes += group.TotalBytes();
}

// After the bin for 0, one starts at 1, the next at `second`, and each later one `step` times on.
void Count(Histogram& histogram, int64_t value, int64_t second, int64_t step) {
  size_t bin = value > 0 ? 1 : 0;
  for (int64_t edge = second; value >= edge && bin + 1 < Histogram::kBins; edge *= step) ++bin;
  ++histogram.files[bin];
}

TableHealth Tally(std::span<const FileFacts> files) {
  constexpr std::array<std::string_view, Histogram::kBins> kRowBins = {
      "[0]",        "[1,10)",    "[10,100)", "[100,1k)", "[1k,10k)",
      "[10k,100k)", "[100k,1M)", "[1M,10M)", "[10M+)"};
  constexpr std::array<std::string_view, Histogram::kBins> kSizeBins = {
      "[0]",          "[1,1KiB)",     "[1KiB,16KiB)", "[16KiB,256KiB)", "[256KiB,4MiB)",
      "[4MiB,64MiB)", "[64MiB,1GiB)", "[1GiB,16GiB)", "[16GiB+)"};
  TableHealth health{.files = std::ssize(files),
                     .histograms = {{{.name = "FileRowCount", .labels = kRowBins},
                                     {.name = "FileDeletedRowCount", .labels = kRowBins},
                                     {.name = "FileSize", .labels = kSizeBins}}}};
  auto& [by_rows, by_deleted_rows, by_size] = health.histograms;
  for (const FileFacts& facts : files) {
    health.rows += facts.stats.rows.value_or(0);
    health.deleted_rows += facts.deleted_rows;
    health.files_with_deleted_rows += facts.deleted_rows > 0 ? 1 : 0;
    health.bytes += facts.bytes;
    if (facts.stats.rows) Count(by_rows, *facts.stats.rows, 10, 10);
    Count(by_deleted_rows, facts.deleted_rows, 10, 10);
    Count(by_size, facts.bytes, kKiB, 16);
  }
  return health;
}

// The files of a draft that have some trait, and the groups that take them.
struct Symptom {
  int64_t files = 0;
  int64_t deleted_rows = 0;
  int64_t most_in_a_group = 0;
  std::vector<size_t> groups;
};

// Notes the findings of a draft, and drops the groups that serve none.
class Examination {
 public:
  explicit Examination(Draft& draft)
      : draft_(&draft), health_(Tally(draft.facts)), is_needed_(draft.groups.size()) {}

  TableHealth Finish() && {
    CheckStatistics();
    CheckDeletedRows();
    CheckSmallFiles();
    CheckClustering();
    std::vector<Group> needed;
    for (size_t i = 0; i < is_needed_.size(); ++i) {
      if (!is_needed_[i]) continue;
      const Group& group = needed.emplace_back(std::move(draft_->groups[i]));
      AddTo(health_.cost, group);
      health_.gain_bytes += group.GainBytes();
      for (const Candidate& input : group.inputs)
        health_.vordered_files += IsVOrderedByFabric(*input.facts->file) ? 1 : 0;
    }
    draft_->groups = std::move(needed);
    return std::move(health_);
  }

 private:
  using Trait = std::function<bool(const Candidate&)>;
  using GroupTest = std::function<bool(const Group&)>;

  static Trait For(Reason reason) {
    return [reason](const Candidate& input) { return input.reason == reason; };
  }

  [[nodiscard]] Symptom Find(const Trait& has_trait, const GroupTest& helps = nullptr) const {
    Symptom symptom;
    for (size_t i = 0; i < draft_->groups.size(); ++i) {
      const Group& group = draft_->groups[i];
      if (helps && !helps(group)) continue;
      int64_t files = 0;
      for (const Candidate& input : group.inputs) {
        if (!has_trait(input)) continue;
        ++files;
        symptom.deleted_rows += input.facts->deleted_rows;
      }
      symptom.files += files;
      symptom.most_in_a_group = std::max(symptom.most_in_a_group, files);
      if (files > 0) symptom.groups.push_back(i);
    }
    return symptom;
  }

  // `detail` may say how many files have it, as {0}.
  void Note(Problem problem, const Symptom& symptom, const std::string& detail) {
    if (symptom.files == 0) return;
    FileTotal cost;
    for (const size_t group : symptom.groups) {
      is_needed_[group] = true;
      AddTo(cost, draft_->groups[group]);
    }
    health_.findings.push_back(
        {.problem = problem,
         .detail = fmt::format(fmt::runtime(detail), CountOf(symptom.files, "file")),
         .cost = cost});
  }

  [[nodiscard]] int64_t FilesAfter(const Group& group) const {
    return FileCountFor(group.LiveBytes(), draft_->plan.target_file_bytes);
  }

  void CheckStatistics() {
    Note(Problem::kInvalidStatistics,
         Find([](const Candidate& input) { return !input.facts->HasValidStats(); }),
         "The log has no row count, or an impossible one, for {0}.");
  }

  void CheckDeletedRows() {
    const Symptom symptom = Find([](const Candidate& input) {
      return input.facts->deleted_rows > 0 && input.facts->HasValidStats() &&
             !input.IsOnlyForItsGroup();
    });
    if (symptom.files == 0) return;
    const double share =
        static_cast<double>(symptom.deleted_rows) / static_cast<double>(health_.rows);
    if (share <= kMostDeletedShare) return;
    Note(Problem::kDeletedRows, symptom,
         FormatPercent(share) + " of the stored rows are deleted, and still lie in {0}.");
  }

  void CheckSmallFiles() {
    const Symptom symptom = Find(
        [&](const Candidate& input) {
          return input.facts->stats.rows < kSmallFileRows &&
                 input.facts->live_bytes < draft_->plan.target_file_bytes / 2 &&
                 !input.IsOnlyForItsGroup();
        },
        [&](const Group& group) { return FilesAfter(group) < std::ssize(group.inputs); });
    const bool are_most = symptom.files >= kLeastSmallFiles && 2 * symptom.files > health_.files;
    if (health_.rows > kTrivialTableRows &&
        (are_most || symptom.most_in_a_group >= kSmallFilesInAnyTable)) {
      Note(Problem::kSmallFiles, symptom,
           fmt::format("{{0}} of under {} rows can be merged, out of {}.",
                       FormatCount(kSmallFileRows), FormatCount(health_.files)));
    }
  }

  void CheckClustering() {
    // One file that stays one file would skip no better, unless it is part of a larger job.
    const auto changes_files = [&](const Group& group) {
      return group.inputs.size() > 1 || FilesAfter(group) > 1 ||
             group.task.method == Method::kRoute ||
             Lookup(*group.inputs.front().facts->file->tags, kCellTag);
    };
    Note(Problem::kUnclusteredFiles, Find(For(Reason::kUnclustered), changes_files),
         "The keys have not been applied to {0}.");

    const Symptom decay = Find(For(Reason::kOverlapping));
    double bytes = 0;
    double before = 0;
    double after = 0;
    for (const size_t index : decay.groups) {
      const Group& group = draft_->groups[index];
      bytes += static_cast<double>(group.TotalBytes());
      before += group.scanned_bytes;
      after += group.scanned_bytes_after;
    }
    Note(Problem::kClusteringDecay, decay,
         fmt::format("In {{0}} that overlap, a filter reads {} of the rows, and could read {}.",
                     FormatPercent(before / bytes), FormatPercent(after / bytes)));

    Note(Problem::kOversizedFiles, Find(For(Reason::kOversized)),
         "The size of {0} is over twice the target.");
    Note(Problem::kNoKeyStatistics, Find(For(Reason::kNoKeyStatistics)),
         "The log has no bounds on a key for {0}, which no filter on it can skip.");
  }

  Draft* draft_;
  TableHealth health_;
  std::vector<bool> is_needed_;
};

}  // namespace

TableHealth Diagnose(const Snapshot& snapshot, int64_t checkpoint_version, Execution& execution) {
  Draft draft = DraftOptimize(snapshot, {}, Upkeep{}, execution);
  TableHealth health = Examination(draft).Finish();
  health.version = snapshot.version;
  health.keys = FormatColumns(draft.plan.keys);
  if (checkpoint_version >= 0) health.checkpoint_version = checkpoint_version;
  if (IsCheckpointOverdue(snapshot, snapshot.version, checkpoint_version)) {
    health.findings.push_back(
        {.problem = Problem::kOldCheckpoint,
         .detail = fmt::format("Each reader replays {}.",
                               CountOf(snapshot.version - checkpoint_version, "commit"))});
  }
  if (const FileTotal& foreign = draft.plan.foreign; foreign.files > 0) {
    FileTotal cost;
    for (const Group& group : DraftOptimize(snapshot, {.full = true}, {}, execution).groups)
      AddTo(cost, group);
    health.findings.push_back({.problem = Problem::kFormerKeys,
                               .detail = fmt::format("Other keys or another provider clustered {}.",
                                                     CountOf(foreign.files, "file")),
                               .cost = cost});
  }
  std::ranges::sort(health.findings, {}, &Finding::problem);
  return health;
}

RewritePlan PlanUpkeep(const Snapshot& snapshot, const Upkeep& upkeep, Execution& execution,
                       const RunState& run) {
  Draft draft =
      DraftOptimize(snapshot, {}, Upkeep{.spares_vorder = upkeep.spares_vorder}, execution, run);
  const int64_t due_bytes = Examination(draft).Finish().cost.bytes;
  if (due_bytes <= upkeep.budget_bytes) return std::move(draft).Finish();

  // No part of a group that is reclustered is of use alone, but a smaller group may be.
  if (draft.plan.kind == RewriteKind::kClustering) {
    draft = DraftOptimize(snapshot, {}, upkeep, execution, run);
    static_cast<void>(Examination(draft).Finish());
  }
  draft.plan.deferred_bytes = due_bytes - draft.FitInto(upkeep.budget_bytes);
  return std::move(draft).Finish();
}

}  // namespace laketile
