#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <tuple>

#include "laketile/base/buffer_internal.h"
#include "laketile/base/error.h"
#include "laketile/delta/action_reader_internal.h"
#include "laketile/delta/json_internal.h"
#include "laketile/delta/log_replay_internal.h"
#include "laketile/log/checkpoint_reader_internal.h"
#include "laketile/log/log_internal.h"
#include "laketile/log/log_listing_internal.h"
#include "laketile/storage/requests_internal.h"

namespace laketile {
namespace {

constexpr std::string_view kRestoreLog = "Restore it from a backup.";

Actions Parse(const std::string& path, const std::function<Actions()>& parse) {
  try {
    return parse();
  } catch (const std::exception&) {
    const Error error = CurrentError(ErrorCode::kCorruptLog);
    if (error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kCancelled) throw;
    throw Error(ErrorCode::kCorruptLog, fmt::format("cannot read {}: {}", path, error.cause()),
                std::string(kRestoreLog));
  }
}

// A checkpoint has no order of its own, and compaction goes by age. Files are large, so each is
// moved once.
void SortByAge(std::vector<DataFile>& files) {
  std::vector<std::tuple<int64_t, std::string_view, size_t>> order;
  order.reserve(files.size());
  for (const DataFile& file : files)
    order.emplace_back(file.modification_time, file.path, order.size());
  std::ranges::sort(order);
  for (size_t start = 0; start < files.size(); ++start) {
    if (std::get<size_t>(order[start]) == start) continue;
    DataFile first = std::move(files[start]);
    size_t to = start;
    for (size_t from = 0; (from = std::exchange(std::get<size_t>(order[to]), to)) != start;
         to = from)
      files[to] = std::move(files[from]);
    files[to] = std::move(first);
  }
}

LogReplay ReplayCheckpoint(Store& store, const Checkpoint& checkpoint, const LoadOptions& options,
                           Execution& execution) {
  std::vector<std::string> paths;
  for (const FileInfo& part : checkpoint.parts) paths.push_back(LogPath(part.name));
  LogReplay replay(options.tombstones);
  Actions files;
  // The second round is for the sidecars, if it names any.
  for (int round = 0; round < (options.files ? 2 : 1); ++round) {
    std::vector<Actions> parts(paths.size());
    ForEachRequest(store, execution, paths.size(), [&](size_t i) {
      parts[i] = ReadCheckpointFile(
          store, paths[i], {.adds = options.files, .removes = options.tombstones}, execution);
    });
    paths.clear();
    size_t count = files.adds.size();
    for (const Actions& part : parts) count += part.adds.size();
    for (Actions& part : parts) {
      for (const Sidecar& sidecar : part.sidecars) paths.push_back(SidecarPath(sidecar.path));
      if (part.adds.size() == count) {
        files.adds = std::exchange(part.adds, {});
      } else if (!part.adds.empty()) {
        files.adds.reserve(WithRoomForCommits(count));
        std::ranges::move(std::exchange(part.adds, {}), std::back_inserter(files.adds));
      }
      replay.Apply(std::move(part));
    }
  }
  // The blocks that decoding has freed would otherwise lie idle under all that is planned.
  if (constexpr size_t kManyFiles = 250'000; files.adds.size() > kManyFiles) ReleaseFreeBlocks();
  if (options.oldest_first) SortByAge(files.adds);
  replay.Apply(std::move(files));
  return replay;
}

Error GapError(int64_t version) {
  return {ErrorCode::kCorruptLog,
          fmt::format("the log has a gap: {} is missing, and no checkpoint covers it",
                      CommitPath(version)),
          std::string(kRestoreLog)};
}

// The state at the newest readable checkpoint, and its version; -1 for none.
std::pair<LogReplay, int64_t> ReplayBase(Store& store, const LogListing& listing,
                                         const LoadOptions& options, Execution& execution) {
  std::optional<Error> unreadable;
  for (const Checkpoint& checkpoint : listing.checkpoints) {
    if (listing.FirstGapAfter(checkpoint.version)) break;
    try {
      return {ReplayCheckpoint(store, checkpoint, options, execution), checkpoint.version};
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
      execution.Warn(fmt::format("{}; older log files were used instead", error.cause()));
      if (!unreadable)
        unreadable.emplace(ErrorCode::kCorruptLog, error.cause(), std::string(kRestoreLog));
    }
  }
  if (!listing.FirstGapAfter(-1)) return {LogReplay(options.tombstones), -1};
  if (unreadable) throw Error(*unreadable);
  const int64_t newest = listing.checkpoints.empty() ? -1 : listing.checkpoints.front().version;
  throw GapError(listing.FirstGapAfter(newest).value_or(0));
}

// We go by the commits, and Spark by such a file where there is one. If the two differ, a
// checkpoint or a vacuum of ours would change the rows that Spark reads.
void CheckCompaction(Store& store, const std::string& path, const LogReplay& replay) {
  if (replay.Reflects(ReadLogFile(store, path))) return;
  throw Error(ErrorCode::kUnsupportedFeature,
              fmt::format("the table uses log compaction, and {} disagrees with the commits that "
                          "it stands for, so readers see different rows",
                          path),
              "If the commits are right, delete that file.");
}

LoadedTable LoadOnce(Store& store, Execution& execution, const LoadOptions& options) {
  LogListing listing = ListLog(store);
  if (listing.LatestVersion() < 0) {
    if (options.may_be_absent) return {};
    ThrowNoTable();
  }
  if (const auto& last = options.version) {
    const int64_t newest = listing.LatestVersion();
    listing.commits.erase(listing.commits.upper_bound(*last), listing.commits.end());
    std::erase_if(listing.checkpoints,
                  [&](const Checkpoint& checkpoint) { return checkpoint.version > *last; });
    const int64_t base = listing.checkpoints.empty() ? -1 : listing.checkpoints.front().version;
    if (*last < 0 || listing.LatestVersion() < *last || listing.FirstGapAfter(base)) {
      throw Error(
          ErrorCode::kVersionNotFound,
          fmt::format("its log {} version {}",
                      *last < 0 || *last > newest ? "has no" : "no longer reaches back to", *last),
          fmt::format("The latest is {}.", newest));
    }
  }
  const int64_t latest = listing.LatestVersion();

  auto base = ReplayBase(store, listing, options, execution);
  LogReplay& replay = base.first;
  ForEachCommit(store, base.second + 1, latest, execution,
                [&](int64_t version, Actions commit) {
                  replay.Apply(std::move(commit));
                  for (auto [next, end] = listing.compactions.equal_range(version); next != end;
                       ++next) {
                    if (options.files && VersionOf(next->second.name) > base.second)
                      CheckCompaction(store, LogPath(next->second.name), replay);
                  }
                },
                {.adds = options.files, .removes = options.files});
  LoadedTable table{.snapshot = std::move(replay).Finish(latest),
                    .checkpoint_version = base.second};
  if (!options.files) table.snapshot.files.clear();
  if (listing.commits.contains(latest)) table.last_commit = listing.commits.at(latest);
  if (!listing.commits.empty()) table.first_commit = listing.commits.begin()->first;
  return table;
}

}  // namespace

LoadedTable LoadTable(Store& store, Execution& execution, const LoadOptions& options) {
  try {
    return LoadOnce(store, execution, options);
  } catch (const Error& error) {
    // A clean-up took commits that were listed, and has left a checkpoint in their place.
    if (error.code() != ErrorCode::kFileNotFound) throw;
    return LoadOnce(store, execution, options);
  }
}

void ThrowNoTable() {
  throw Error(ErrorCode::kTableNotFound, "there is no Delta table there",
              "Give the folder that holds _delta_log.");
}

Actions ReadLogFile(Store& store, const std::string& path, WantedFiles wanted,
                    Execution* execution) {
  std::string bytes = store.ReadAll(path);
  return Parse(path, [&] { return ParseActions(std::move(bytes), wanted, execution); });
}

Actions ReadCheckpointFile(Store& store, const std::string& path, WantedFiles wanted,
                           Execution& execution) {
  if (path.ends_with(".json")) return ReadLogFile(store, path, wanted);
  constexpr int64_t kPieceBytes = 4 * kMiB;
  const int64_t size = store.SizeToReadAll(path);
  Buffer<char> bytes(size);
  ForEachRequest(store, execution, CeilDiv(size, kPieceBytes), [&](size_t piece) {
    const int64_t offset = static_cast<int64_t>(piece) * kPieceBytes;
    store.Read(path, offset,
               std::span(bytes).subspan(offset, std::min(kPieceBytes, size - offset)));
  });
  return Parse(path, [&] { return ParseParquetActions(bytes, wanted, execution); });
}

int64_t ReadVersionNote(Store& store, const std::string& path, const std::string& key) {
  try {
    std::string text = store.ReadAll(path);
    JsonParser parser;
    const JsonValue* version = MemberOf(&parser.Parse<0>(text.data()), key);
    return version != nullptr && version->IsInt64() ? version->GetInt64() : -1;
  } catch (const Error& error) {
    // It can also be replaced by a shorter one while it is read.
    if (!IsDamage(error) && error.code() != ErrorCode::kCorruptData) throw;
    return -1;
  }
}

void ForEachCommit(Store& store, int64_t first, int64_t last, Execution& execution,
                   const std::function<void(int64_t, Actions)>& visit, WantedFiles wanted) {
  // Only so many at a time, since most of their files may be removed again by later ones.
  constexpr int64_t kCommitsAtOnce = 256;
  while (first <= last) {
    std::vector<Actions> commits(std::min(kCommitsAtOnce, last - first + 1));
    ForEachRequest(store, execution, commits.size(), [&](size_t i) {
      commits[i] =
          ReadLogFile(store, CommitPath(first + static_cast<int64_t>(i)), wanted, &execution);
    });
    for (Actions& commit : commits) visit(first++, std::move(commit));
  }
}

std::vector<std::string> RecentEngines(Store& store, size_t commits, Execution& execution) {
  const LogListing listing = ListLog(store);
  std::vector<int64_t> versions;
  std::ranges::copy(
      listing.commits | std::views::keys | std::views::reverse | std::views::take(commits),
      std::back_inserter(versions));
  std::vector<std::string> engines(versions.size());
  ForEachRequest(store, execution, versions.size(), [&](size_t i) {
    engines[i] = ReadLogFile(store, CommitPath(versions[i]), kNoFiles).info.engine;
  });
  return engines;
}

}  // namespace laketile
