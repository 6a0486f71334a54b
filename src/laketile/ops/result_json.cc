#include "laketile/ops/result_json.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "laketile/delta/clustering_internal.h"
#include "laketile/ops/json_output_internal.h"

namespace laketile {
namespace {

using Sizes = std::vector<int64_t>;

int64_t Sum(const Sizes& sizes) { return std::accumulate(sizes.begin(), sizes.end(), int64_t{0}); }

Json SizeMetrics(const Sizes& sizes) {
  const bool none = sizes.empty();
  return {{"min", none ? Json(nullptr) : Json(std::ranges::min(sizes))},
          {"max", none ? Json(nullptr) : Json(std::ranges::max(sizes))},
          {"avg", none ? 0.0 : static_cast<double>(Sum(sizes)) / static_cast<double>(sizes.size())},
          {"totalFiles", sizes.size()},
          {"totalSize", Sum(sizes)}};
}

// The files that a run took, by what they were.
struct Removed {
  explicit Removed(const RewriteResult& result) : tasks(result.tasks_run) {
    for (const auto& [file, reason] : result.removed) {
      const std::optional<ZCube> cube = ZCube::Of(file);
      if (cube) cubes.insert(cube->id);
      (cube ? in_cubes : others).push_back(file.size);
      all.push_back(file.size);
      by_reason[reason].push_back(file.size);
      if (file.deletion_vector) deleted_rows.push_back(file.deletion_vector->cardinality);
      partitions.insert(*file.partition_values);
    }
  }

  int64_t tasks;
  /// For each deletion vector.
  Sizes deleted_rows;
  std::set<StringMap> partitions;
  Sizes all;
  Sizes in_cubes;
  Sizes others;
  std::map<Reason, Sizes> by_reason;
  std::set<std::string> cubes;
};

Json ZOrderStats(const Removed& removed) {
  const auto files = [](const Sizes& sizes) {
    return Json{{"num", sizes.size()}, {"size", Sum(sizes)}};
  };
  return {{"strategyName", "all"},
          {"inputCubeFiles", files(removed.in_cubes)},
          {"inputOtherFiles", files(removed.others)},
          {"inputNumCubes", removed.cubes.size()},
          {"mergedFiles", files(removed.all)},
          {"numOutputCubes", removed.tasks},
          {"mergedNumCubes", removed.cubes.size()}};
}

Json Incremental(const RewriteResult& result, const IncrementalStats& stats,
                 const Removed& removed) {
  const auto found = removed.by_reason.find(Reason::kOverlapping);
  const Sizes overlapping = found != removed.by_reason.end() ? found->second : Sizes();
  return {{"autoReclusterEnabled", stats.auto_recluster},
          {"partialZCubeFound", stats.open_cubes > 0},
          {"conformanceThreshold", stats.least_overlap},
          {"partialZCubeSize", stats.in_open_cubes.bytes},
          {"totalFilesInTable", result.before.files},
          {"filesPassedToZCubeFilter", stats.in_open_cubes.files},
          {"filesSkippedMissingStats", stats.files_without_bounds},
          {"autoReclusterFilesAdded", overlapping.size()},
          {"autoReclusterBytesAdded", Sum(overlapping)},
          {"autoReclusterZCubesScored", stats.auto_recluster ? stats.open_cubes : 0}};
}

Json ClusteringStats(const RewriteResult& result, const Removed& removed) {
  const std::optional<IncrementalStats>& incremental = result.plan.incremental;
  const auto files = [](const Sizes& sizes) {
    return Json{{"numFiles", sizes.size()}, {"size", Sum(sizes)}};
  };
  return {{"inputZCubeFiles", files(removed.in_cubes)},
          {"inputOtherFiles", files(removed.others)},
          {"inputNumZCubes", removed.cubes.size()},
          {"mergedFiles", files(removed.all)},
          {"numOutputZCubes", removed.tasks > 0 ? 1 : 0},
          {"incrementalClusteringStats",
           incremental ? Incremental(result, *incremental, removed) : Json(nullptr)}};
}

Json Summary(const TableSummary& summary, const std::vector<std::string>& keys) {
  Json shares = Json::object();
  for (size_t key = 0; key < keys.size(); ++key)
    shares[keys[key]] = OrNull(summary.scan_shares[key]);
  return {{"numFiles", summary.files},
          {"sizeInBytes", summary.bytes},
          {"numDeletedRows", summary.deleted_rows},
          {"scanShare", shares}};
}

Json Candidates(const RewritePlan& plan) {
  Json files = Json::array();
  for (const RewriteTask& task : plan.tasks) {
    for (size_t i = 0; i < task.inputs.size(); ++i) {
      files.push_back({{"path", task.inputs[i].path},
                       {"size", task.inputs[i].size},
                       {"reason", ReasonName(task.reasons[i])}});
    }
  }
  return files;
}

}  // namespace

std::string ToJson(const RewriteResult& result) {
  const RewritePlan& plan = result.plan;
  const std::vector<std::string> keys = FormatColumns(plan.keys);
  const Removed removed(result);
  Sizes added;
  for (const DataFile& file : result.added) added.push_back(file.size);
  Json breakdown = Json::array();
  for (const auto& [reason, sizes] : removed.by_reason) {
    breakdown.push_back({{"reason", ReasonName(reason)}, {"metrics", SizeMetrics(sizes)}});
  }
  Json json = {
      {"path", result.path},
      {"version", result.versions.empty() ? Json(nullptr) : Json(result.versions.back())},
      {"checkpointVersion", OrNull(result.checkpoint_version)},
      {"dryRun", result.dry_run},
      {"kind", RewriteKindName(plan.kind)},
      {"keys", keys},
      {"layout", keys.empty() ? Json(nullptr) : Json(LayoutName(plan.layout))},
      {"targetFileSize", plan.target_file_bytes},
      {"before", Summary(result.before, FormatColumns(plan.scored_columns))},
      {"after", Summary(result.after, FormatColumns(plan.scored_columns))},
      {"numFilesAdded", added.size()},
      {"numFilesRemoved", removed.all.size()},
      {"numFilesUpdatedWithoutRewrite", 0},
      {"filesAdded", SizeMetrics(added)},
      {"filesRemoved", SizeMetrics(removed.all)},
      {"filesUpdatedWithoutRewrite", SizeMetrics({})},
      {"filesRemovedBreakdown", breakdown},
      {"partitionsOptimized", removed.partitions.size()},
      {"numBins", removed.tasks},
      {"numBatches", result.versions.size()},
      {"totalConsideredFiles", plan.considered_files},
      {"totalFilesSkipped", std::max<int64_t>(0, plan.considered_files - std::ssize(removed.all))},
      {"preserveInsertionOrder", keys.empty()},
      {"numFilesSkippedToReduceWriteAmplification",
       plan.not_worth_it.files + plan.at_own_target.files},
      {"numBytesSkippedToReduceWriteAmplification",
       plan.not_worth_it.bytes + plan.at_own_target.bytes},
      {"startTimeMs", result.start_millis},
      {"endTimeMs", result.end_millis},
      {"totalClusterParallelism", result.threads},
      {"totalScheduledTasks", removed.tasks},
      {"autoCompactParallelismStats", nullptr},
      {"numTableColumns", result.columns},
      {"numTableColumnsWithStats", result.columns_with_stats},
      {"deletionVectorStats",
       {{"numDeletionVectorsRemoved", removed.deleted_rows.size()},
        {"numDeletionVectorRowsRemoved", Sum(removed.deleted_rows)}}},
      {"zOrderStats", plan.kind == RewriteKind::kZOrder ? ZOrderStats(removed) : Json(nullptr)},
      {"clusteringStats",
       plan.kind == RewriteKind::kClustering ? ClusteringStats(result, removed) : Json(nullptr)},
      {"warnings", result.warnings},
  };
  if (result.dry_run) json["candidates"] = Candidates(plan);
  return Dump(json);
}

std::string ToJson(const VacuumResult& result) {
  Json paths = Json::array();
  for (const FileInfo& file : result.files) paths.push_back(file.name);
  return Dump({{"versions", result.versions},
               {"dryRun", result.dry_run},
               {"retentionMillis", result.retention_millis},
               {"numFiles", result.files.size()},
               {"sizeInBytes", result.bytes},
               {"numDirectories", result.directories},
               {"files", paths},
               {"nestedTables", result.nested_tables},
               {"warnings", result.warnings}});
}

std::string ToJson(const CheckpointResult& result) {
  return Dump({{"version", result.version},
               {"dryRun", result.dry_run},
               {"isNew", result.is_new},
               {"kind", result.is_v2 ? "v2" : "classic"},
               {"numFiles", result.files},
               {"deletedLogFiles", result.deleted},
               {"oldestVersion", OrNull(result.oldest_version)},
               {"warnings", result.warnings}});
}

std::string ToJson(const ClusterByResult& result) {
  return Dump({{"version", OrNull(result.version)},
               {"changed", result.changes_table},
               {"oldClusteringColumns", result.old_keys},
               {"clusteringColumns", result.keys},
               {"portable", result.portable},
               {"upgradesProtocol", result.upgrades_protocol},
               {"warnings", result.warnings}});
}

}  // namespace laketile
