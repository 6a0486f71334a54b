#include <set>

#include "laketile/delta/action_writer_internal.h"
#include "laketile/ops/change_info_internal.h"
#include "laketile/ops/json_output_internal.h"

namespace laketile {
namespace {

std::string Predicates(const std::optional<std::string>& predicate) {
  return predicate ? JsonStringArray({&*predicate, 1}) : "[]";
}

std::string ClausesOf(const MergeOptions& options, MergeCase when) {
  Json clauses = Json::array();
  for (const MergeClause& clause : options.clauses) {
    if (clause.when != when) continue;
    Json& described = clauses.emplace_back(Json::object());
    if (clause.condition) described["predicate"] = *clause.condition;
    const char* stores = when == MergeCase::kNotMatched ? "insert" : "update";
    described["actionType"] = clause.deletes ? "delete" : stores;
  }
  return clauses.dump();
}

}  // namespace

CommitInfo DescribeChange(ChangeKind kind, const MergeOptions& options, const ChangeResult& result,
                          int64_t source_rows, const Actions& actions) {
  std::set<std::string_view> had_vectors;
  for (const DataFile& file : actions.removes) {
    if (file.deletion_vector) had_vectors.insert(file.path);
  }
  const int64_t grown_vectors = std::ranges::count_if(
      actions.adds, [&](const DataFile& file) { return had_vectors.contains(file.path); });
  const bool is_merge = kind == ChangeKind::kMerge;
  CommitInfo info;
  const auto count = [&](const char* name, const char* name_in_merge, int64_t value) {
    info.metrics.emplace_back(is_merge ? name_in_merge : name, value);
  };
  count("numAddedFiles", "numTargetFilesAdded", result.added.files);
  count("numAddedBytes", "numTargetBytesAdded", result.added.bytes);
  count("numRemovedFiles", "numTargetFilesRemoved", result.removed.files);
  count("numRemovedBytes", "numTargetBytesRemoved", result.removed.bytes);
  count("numCopiedRows", "numTargetRowsCopied", result.copied_rows);
  count("numAddedChangeFiles", "numTargetChangeFilesAdded", std::ssize(actions.change_files));
  count("numDeletionVectorsAdded", "numTargetDeletionVectorsAdded", result.marked_files);
  count("numDeletionVectorsRemoved", "numTargetDeletionVectorsRemoved", std::ssize(had_vectors));
  count("numDeletionVectorsUpdated", "numTargetDeletionVectorsUpdated", grown_vectors);
  if (kind != ChangeKind::kUpdate)
    count("numDeletedRows", "numTargetRowsDeleted", result.deleted_rows);
  if (kind != ChangeKind::kDelete)
    count("numUpdatedRows", "numTargetRowsUpdated", result.updated_rows);
  if (!is_merge) {
    info.operation = kind == ChangeKind::kDelete ? "DELETE" : "UPDATE";
    info.parameters = {{"predicate", Predicates(options.clauses[0].condition)}};
    return info;
  }
  info.operation = "MERGE";
  info.parameters = {
      {"predicate", Predicates(options.on)},
      {"matchedPredicates", ClausesOf(options, MergeCase::kMatched)},
      {"notMatchedPredicates", ClausesOf(options, MergeCase::kNotMatched)},
      {"notMatchedBySourcePredicates", ClausesOf(options, MergeCase::kNotMatchedBySource)}};
  info.metrics.insert(
      info.metrics.end(),
      {{"numTargetRowsInserted", result.inserted_rows},
       {"numSourceRows", source_rows},
       {"numOutputRows", result.copied_rows + result.updated_rows + result.inserted_rows}});
  return info;
}

}  // namespace laketile
