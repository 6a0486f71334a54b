#include <unordered_map>

#include "laketile/base/units.h"
#include "laketile/plan/forecast_internal.h"
#include "laketile/plan/sizing_internal.h"

namespace laketile {
namespace {

// The files that a task makes of its inputs.
class Outcome {
 public:
  void Add(const FileFacts& facts, const KeyBox& box) {
    box_.Enclose(box);
    live_bytes_ += facts.live_bytes;
  }

  [[nodiscard]] const KeyBox& box() const { return box_; }
  [[nodiscard]] int64_t bytes() const { return live_bytes_; }
  [[nodiscard]] int64_t Files(int64_t target_bytes) const {
    return live_bytes_ > 0 ? FileCountFor(live_bytes_, target_bytes) : 0;
  }
  [[nodiscard]] Widths FileWidths(const KeySpace& space, Method method,
                                  int64_t target_bytes) const {
    if (method == Method::kKeepOrder) return box_.widths();
    return space.WidthsOfTiles(box_, static_cast<double>(Files(target_bytes)));
  }

 private:
  KeyBox box_;
  int64_t live_bytes_ = 0;
};

}  // namespace

void Appraise(Group& group, const KeySpace& space, int64_t target_bytes) {
  // Without keys, a query is taken to read every file.
  const auto read = [&](const Widths& widths) {
    return space.keys() > 0 ? space.MeanOf(widths) : 1;
  };
  Outcome outcome;
  double files_read = 0;
  KeyBox fresh;
  for (const auto& [facts, reason] : group.inputs) {
    const KeyBox box = space.BoxOf(facts->stats);
    if (reason == Reason::kUnclustered) fresh.Enclose(box);
    outcome.Add(*facts, box);
    group.scanned_bytes += read(box.widths()) * static_cast<double>(facts->bytes);
    files_read += read(box.widths());
  }
  const double share = read(outcome.FileWidths(space, group.task.method, target_bytes));
  group.scanned_bytes_after = share * static_cast<double>(outcome.bytes());
  group.files_spared = files_read - (share * static_cast<double>(outcome.Files(target_bytes)));
  if (group.task.method != Method::kLayOut) return;
  for (size_t key = 0; key < space.keys(); ++key) {
    // Where new rows only ever come last, as with time, every file narrows as the table grows. Cuts
    // are better spent on the other keys.
    constexpr double kShareOnceGrown = 1.0 / 3;
    const bool grows = fresh.ranges[key].low > 0.5 && fresh.ranges[key].high > 0.99;
    group.task.widths.push_back(outcome.box().ranges[key].width() * (grows ? kShareOnceGrown : 1));
  }
}

TableSummary Summarize(const KeySpace& space, FactsList files, const RewritePlan& plan) {
  // The batches of one routing end up as the tiles of one layout.
  std::vector<size_t> first_task(plan.routings.size(), plan.tasks.size());
  std::unordered_map<std::string_view, size_t> task_of;
  for (size_t i = 0; i < plan.tasks.size(); ++i) {
    const RewriteTask& task = plan.tasks[i];
    size_t leader = i;
    if (task.method == Method::kRoute)
      leader = first_task[task.routing] = std::min(first_task[task.routing], i);
    for (const DataFile& file : task.inputs) task_of.emplace(file.path, leader);
  }

  TableSummary summary;
  Widths scanned{};
  double all_rows = 0;
  const auto count = [&](int64_t file_count, int64_t bytes, double rows, const Widths& widths) {
    summary.files += file_count;
    summary.bytes += bytes;
    all_rows += rows;
    for (size_t key = 0; key < space.keys(); ++key) scanned[key] += rows * widths[key];
  };
  std::vector<std::pair<Outcome, double>> outcomes(plan.tasks.size());
  for (const FileFacts* facts : files) {
    const auto rows = static_cast<double>(facts->stats.rows.value_or(0));
    const KeyBox box = space.BoxOf(facts->stats);
    const auto task = task_of.empty() ? task_of.end() : task_of.find(facts->file->path);
    if (task != task_of.end()) {
      outcomes[task->second].first.Add(*facts, box);
      outcomes[task->second].second += rows * (1 - DeletedShare(*facts->file));
    } else {
      count(1, facts->bytes, rows, box.widths());
      summary.deleted_rows += facts->deleted_rows;
    }
  }
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const auto& [outcome, rows] = outcomes[i];
    count(outcome.Files(plan.target_file_bytes), outcome.bytes(), rows,
          outcome.FileWidths(space, plan.tasks[i].method, plan.target_file_bytes));
  }
  for (size_t key = 0; key < space.keys(); ++key) {
    summary.scan_shares.push_back(
        all_rows > 0 && space.Knows(key) ? std::optional(scanned[key] / all_rows) : std::nullopt);
  }
  return summary;
}

}  // namespace laketile
