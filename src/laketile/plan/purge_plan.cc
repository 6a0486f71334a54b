#include "laketile/delta/vorder_policy_internal.h"
#include "laketile/plan/file_filter_internal.h"
#include "laketile/plan/grouping_internal.h"
#include "laketile/plan/purge_plan_internal.h"
#include "laketile/plan/recluster_internal.h"
#include "laketile/plan/sizing_internal.h"

namespace laketile {

RewriteTask InPlaceOf(const DataFile& file) {
  RewriteTask task{.clustering_provider = file.clustering_provider};
  if (const std::optional<ZCube> cube = ZCube::Of(file)) task.tags = cube->Tags();
  for (const std::string_view name :
       {kBatchTag, kTargetSizeTag, kZOrderTag, kCellTag, kOutlineTag}) {
    if (const auto value = Lookup(*file.tags, name)) task.tags.emplace(name, value);
  }
  return task;
}

std::vector<const DataFile*> PurgeCandidates(const Snapshot& snapshot,
                                             const std::optional<std::string>& where,
                                             const Settings& settings, const RunState& run) {
  const FileFilter filter(snapshot, where, settings);
  std::vector<const DataFile*> files;
  for (const DataFile& file : snapshot.files) {
    if (!run.written.contains(file.path) && filter.MayMatch(file)) files.push_back(&file);
  }
  return files;
}

RewritePlan PlanPurge(const Snapshot& snapshot, std::span<const DataFile* const> files,
                      const std::unordered_set<std::string>& with_dropped_columns,
                      const Settings& settings) {
  RewritePlan plan{
      .kind = RewriteKind::kPurge,
      .target_file_bytes = ChooseFileSizes(snapshot, std::nullopt, settings).target_bytes,
      .vorder = RewritesVOrder(snapshot, settings),
      .step_bytes = StepBytes(settings),
      .considered_files = std::ssize(files)};
  for (const DataFile* file : files) {
    if (!file->deletion_vector && !with_dropped_columns.contains(file->path)) continue;
    RewriteTask& task = plan.tasks.emplace_back(InPlaceOf(*file));
    task.inputs = {*file};
    task.reasons = {file->deletion_vector ? Reason::kDeletedRows : Reason::kDroppedColumns};
  }
  return plan;
}

}  // namespace laketile
