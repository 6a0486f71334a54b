#include "laketile/ops/optimize.h"

#include <mutex>

#include "laketile/delta/action_writer_internal.h"
#include "laketile/ops/rewrite_run_internal.h"
#include "laketile/plan/planner_internal.h"
#include "laketile/plan/purge_plan_internal.h"
#include "laketile/rewrite/file_columns_internal.h"
#include "laketile/storage/requests_internal.h"

namespace laketile {
namespace {

std::string PredicateList(const std::optional<std::string>& where) {
  return where ? JsonStringArray({&*where, 1}) : "[]";
}

CommitInfo DescribeOptimize(const RewritePlan& plan, const OptimizeOptions& options, bool is_auto) {
  const auto keys_if = [&](RewriteKind kind) {
    return JsonStringArray(plan.kind == kind ? FormatColumns(plan.keys)
                                             : std::vector<std::string>());
  };
  CommitInfo info{.operation = "OPTIMIZE"};
  info.parameters = {{"predicate", PredicateList(options.where)},
                     {"zOrderBy", keys_if(RewriteKind::kZOrder)},
                     {"clusterBy", keys_if(RewriteKind::kClustering)},
                     {"auto", is_auto}};
  if (plan.kind == RewriteKind::kClustering) info.parameters.emplace_back("isFull", options.full);
  return info;
}

// Only footers tell, and only under column mapping can a column be dropped and its data stay.
std::unordered_set<std::string> FindDroppedColumns(Operation& operation,
                                                   std::span<const DataFile* const> files) {
  const ColumnMapping mapping = operation.snapshot().column_mapping();
  if (mapping == ColumnMapping::kNone) return {};
  const FileColumns columns(operation.snapshot());
  InputOpener opener(operation.store(), columns.schema(), mapping, operation.execution());
  std::unordered_set<std::string> paths;
  std::mutex mutex;
  ForEachRequest(operation.store(), operation.execution(), files.size(), [&](size_t i) {
    if (files[i]->deletion_vector || !columns.HasDroppedColumns(*opener.Open(*files[i]).schema))
      return;
    const std::scoped_lock lock(mutex);
    paths.insert(files[i]->path);
  });
  return paths;
}

}  // namespace

RewriteCommand OptimizeCommand(std::string_view verb, RewriteCommand::Planner plan,
                               const OptimizeOptions& options, bool is_auto) {
  return {
      .verb = verb,
      .plan = std::move(plan),
      .describe =
          [=](const RewritePlan& planned) { return DescribeOptimize(planned, options, is_auto); },
      .leaves_healthy = true};
}

RewriteResult Optimize(Store& store, const OptimizeOptions& options, const RunOptions& run) {
  const auto plan = [&](Operation& operation, const RunState& state) {
    return DraftOptimize(operation.snapshot(), options, std::nullopt, operation.execution(), state)
        .Finish();
  };
  RewriteResult result;
  RunRewrite(store, OptimizeCommand("optimize", plan, options), run, result);
  return result;
}

RewriteResult Purge(Store& store, const PurgeOptions& options, const RunOptions& run) {
  const auto plan = [&](Operation& operation, const RunState& state) {
    const std::vector<const DataFile*> files =
        PurgeCandidates(operation.snapshot(), options.where, run.settings, state);
    return PlanPurge(operation.snapshot(), files, FindDroppedColumns(operation, files),
                     run.settings);
  };
  const auto describe = [&](const RewritePlan&) {
    return CommitInfo{
        .operation = "REORG",
        .parameters = {{"predicate", PredicateList(options.where)}, {"applyPurge", true}}};
  };
  RewriteResult result;
  RunRewrite(store, {.verb = "purge", .plan = plan, .describe = describe}, run, result);
  return result;
}

}  // namespace laketile
