#include "cli/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include "cli/text_table.h"
#include "laketile/base/text_internal.h"

namespace laketile::cli {
namespace {

std::string Files(int64_t count) { return CountOf(count, "file"); }

std::string List(const std::vector<std::string>& names) {
  return Printable(fmt::format("{}", fmt::join(names, ", ")));
}

std::string Action(const RewritePlan& plan, const std::string& table, bool done) {
  if (plan.kind == RewriteKind::kCompaction)
    return fmt::format("{} {}", done ? "Compacted" : "compact", table);
  if (plan.kind == RewriteKind::kPurge)
    return fmt::format("{} {}", done ? "Purged" : "purge", table);
  const bool clusters = plan.kind == RewriteKind::kClustering;
  const std::array verbs =
      clusters ? std::array{"cluster", "Clustered"} : std::array{"Z-order", "Z-ordered"};
  return fmt::format("{} {} by {}", verbs[done ? 1 : 0], table, List(FormatColumns(plan.keys)));
}

std::string BeforeAndAfter(const RewriteResult& result) {
  const auto percent = [](const std::optional<double>& share) {
    return share ? FormatPercent(*share) : "unknown";
  };
  std::vector<TextRow> rows = {
      {"", result.dry_run ? "now" : "before", result.dry_run ? "expected" : "after"},
      {"Files", FormatCount(result.before.files), FormatCount(result.after.files)},
      {"Size", FormatBytes(result.before.bytes), FormatBytes(result.after.bytes)}};
  if (result.before.deleted_rows > 0)
    rows.push_back({"Deleted rows in files", FormatCount(result.before.deleted_rows),
                    FormatCount(result.after.deleted_rows)});
  const std::vector<std::string> keys = FormatColumns(result.plan.scored_columns);
  for (size_t key = 0; key < keys.size(); ++key) {
    rows.push_back({fmt::format("Rows scanned for one {}", keys[key]),
                    percent(result.before.scan_shares[key]),
                    percent(result.after.scan_shares[key])});
  }
  const bool fits_one = !keys.empty() && result.after.files == 1 && result.after.bytes > kMiB;
  return '\n' + Tabulate("<>>", rows) +
         (fits_one ? "\nThese shares count whole files, and the table fits in one. For smaller "
                     "files, set delta.targetFileSize.\n"
                   : "");
}

// The first few of many lines, each about a file.
class FileList {
 public:
  void Add(int64_t size, std::string_view note, const std::string& path) {
    bytes_ += size;
    if (++files_ <= kMostListed)
      text_ += fmt::format("  {:>10}  {}{}\n", FormatBytes(size), note, Printable(path));
  }

  [[nodiscard]] std::string Total() const {
    return FormatTotal({.files = files_, .bytes = bytes_});
  }

  [[nodiscard]] std::string Lines() const {
    if (files_ <= kMostListed) return text_;
    return fmt::format("{}  and {} more, which --json lists\n", text_,
                       FormatCount(files_ - kMostListed));
  }

 private:
  static constexpr int64_t kMostListed = 20;

  std::string text_;
  int64_t files_ = 0;
  int64_t bytes_ = 0;
};

std::string DryRun(const std::string& table, const RewriteResult& result) {
  const RewritePlan& plan = result.plan;
  FileList list;
  for (const RewriteTask& task : plan.tasks) {
    for (size_t i = 0; i < task.inputs.size(); ++i)
      list.Add(task.inputs[i].size, fmt::format("{:<18}  ", ReasonName(task.reasons[i])),
               task.inputs[i].path);
  }
  return fmt::format("Would {}, rewriting {} into files of about {}{}.\n{}\n{}",
                     Action(plan, table, false), list.Total(), FormatBytes(plan.target_file_bytes),
                     plan.routings.empty() ? "" : ", in two passes", BeforeAndAfter(result),
                     list.Lines());
}

std::string Versions(const std::vector<int64_t>& versions) {
  if (versions.size() == 1) return fmt::format("as version {}", versions.back());
  return fmt::format("in {} commits up to version {}", versions.size(), versions.back());
}

std::string LeftAlone(const RewritePlan& plan) {
  std::string text;
  const auto tell = [&](const FileTotal& total, std::string_view why) {
    if (total.files > 0) text += fmt::format("\nLeft {} {}.\n", FormatTotal(total), why);
  };
  tell(plan.foreign, "clustered by former keys or by another provider; --full takes them too");
  tell(plan.at_own_target,
       fmt::format("written for a smaller target; to merge those, pass\n--conf {}=false",
                   setting::kFileLevelTarget));
  tell(plan.not_worth_it, "until there is more to merge them with");
  return text;
}

std::string_view Wanted(RewriteKind kind) {
  if (kind == RewriteKind::kPurge) return "files with deleted rows or dropped columns";
  return kind == RewriteKind::kCompaction ? "small files" : "new, small or unhealthy files";
}

}  // namespace

std::string Describe(const std::string& table, const RewriteResult& result, bool dry_run) {
  const RewritePlan& plan = result.plan;
  std::string text;
  if (!result.versions.empty()) {
    text = fmt::format("{} in {:.1f} s, {}.\n{}", Action(plan, table, true),
                       static_cast<double>(result.end_millis - result.start_millis) / 1000,
                       Versions(result.versions), BeforeAndAfter(result));
  } else if (dry_run && !plan.tasks.empty()) {
    text = DryRun(table, result);
  } else if (!plan.tasks.empty()) {
    text = fmt::format("Nothing was left to do: another writer has rewritten those files of {}.\n",
                       table);
  } else if (plan.considered_files == 0 && result.before.files > 0) {
    text = fmt::format("Nothing to do: no file of {} matches the predicate.\n", table);
  } else {
    text = fmt::format("Nothing to do: {} ({}, {}) has no {} to rewrite.\n", table,
                       Files(result.before.files), FormatBytes(result.before.bytes),
                       Wanted(plan.kind));
  }
  if (result.checkpoint_version) {
    text += fmt::format("\n{} an overdue checkpoint, of version {}.\n",
                        dry_run ? "Would write" : "Wrote", *result.checkpoint_version);
  }
  return text + LeftAlone(plan);
}

std::string Describe(const std::string& table, const VacuumResult& result, bool dry_run) {
  FileList list;
  for (const FileInfo& file : result.files) list.Add(file.size, "", file.name);
  const std::string retention = FormatMillis(result.retention_millis);
  std::string text =
      fmt::format("Nothing to do: {} has no file that has been unused for {}.\n", table, retention);
  if (!result.files.empty()) {
    text = fmt::format("{} {} of {} that no version of the last {} reads.\n",
                       dry_run ? "Would delete" : "Deleted", list.Total(), table, retention);
    if (dry_run) text += '\n' + list.Lines();
  }
  for (const std::string& nested : result.nested_tables)
    text += fmt::format("Left {} alone, since it is a table of its own.\n", Printable(nested));
  return text;
}

std::string Describe(const std::string& table, const CheckpointResult& result, bool dry_run) {
  std::string text =
      fmt::format("{} already has a checkpoint of version {}.\n", table, result.version);
  if (result.is_new) {
    text = fmt::format("{} a {} checkpoint of {} at version {}, with {}.\n",
                       dry_run ? "Would write" : "Wrote", result.is_v2 ? "V2" : "classic", table,
                       result.version, Files(result.files));
  }
  if (!result.deleted.empty())
    text += fmt::format("{} {} of its log.\n", dry_run ? "Would delete" : "Deleted",
                        Files(std::ssize(result.deleted)));
  if (result.oldest_version)
    text += fmt::format("Time travel {} back to version {}.\n",
                        dry_run ? "would reach" : "now reaches", *result.oldest_version);
  return text;
}

std::string Describe(const std::string& table, const ClusterByResult& result, bool dry_run) {
  const std::string state =
      result.keys.empty() ? "no clustering keys"
                          : fmt::format("the {}clustering keys {}",
                                        result.portable ? "portable " : "", List(result.keys));
  if (!result.changes_table)
    return fmt::format("Nothing to do: {} already has {}.\n", table, state);
  std::string text = fmt::format("{} {} {}.\n", table, dry_run ? "would have" : "now has", state);
  if (result.upgrades_protocol) {
    text += fmt::format("Its protocol {} Delta's clustering feature, which writers must support.\n",
                        dry_run ? "would gain" : "has gained");
  }
  if (!dry_run && !result.keys.empty()) {
    text += fmt::format("No rows move until you run laketile optimize{}.\n",
                        result.old_keys.empty() ? "" : " (with --full, for the old ones)");
  }
  return text;
}

}  // namespace laketile::cli
