#include <algorithm>

#include "laketile/delta/checkpoint_policy_internal.h"
#include "laketile/delta/vorder_policy_internal.h"
#include "laketile/plan/selection_rules_internal.h"

namespace laketile {
namespace {

// To rewrite or to read this part of a target file is no more than to open one more file.
constexpr int64_t kNegligiblePerTarget = 16;

// 0 if it has none.
int64_t OwnTarget(const FileFacts& facts) {
  return ParseNumber<int64_t>(Lookup(*facts.file->tags, kTargetSizeTag).value_or("")).value_or(0);
}

}  // namespace

SelectionRules::SelectionRules(const Snapshot& snapshot, const OptimizeOptions& options,
                               const Settings& settings)
    : sizes(ChooseFileSizes(snapshot, options.target_file_bytes, settings)),
      keeps_stats(CheckpointStatsOf(snapshot).as_json || CheckpointStatsOf(snapshot).as_struct),
      takes_all_not_vordered(options.vorder),
      most_deleted_share(settings.Read(setting::kMaxDeletedRowsRatio, ParseRatio)),
      file_level_targets(settings.Read(setting::kFileLevelTarget, ParseFlag)),
      fast(settings.Read(setting::kFast, ParseFlag)),
      fast_least_files(settings.Read(setting::kFastMinFiles, ParseCount<1>)),
      fast_coefficient(settings.Read(setting::kFastCoefficient, ParseFactor)),
      incremental(settings.Read(setting::kIncremental, ParseFlag)),
      auto_recluster(incremental && settings.Read(setting::kAutoRecluster, ParseFlag)),
      recluster{.least_offending_files = settings.Read(setting::kMinOffendingFiles, ParseCount<2>),
                .least_overlap = settings.Read(setting::kMinOverlap, ParseOverlap),
                .target_bytes = sizes.target_bytes} {}

bool SelectionRules::MeetsOwnTarget(const FileFacts& facts) const {
  const int64_t own = OwnTarget(facts);
  return file_level_targets && own > 0 && own < sizes.target_bytes && facts.live_bytes >= own / 2;
}

bool SelectionRules::IsOversized(const FileFacts& facts) const {
  if (facts.live_bytes / 2 <= sizes.largest_target_bytes) return false;
  const int64_t own = OwnTarget(facts);
  // We have tried, and its rows are too large to come out smaller.
  if (own > 0 && own <= sizes.largest_target_bytes && Lookup(*facts.file->tags, kBatchTag))
    return false;
  // A size that somebody chose outweighs one that nobody did.
  return !sizes.is_adaptive || facts.live_bytes / 2 > own;
}

std::optional<Reason> SelectionRules::FaultOf(const FileFacts& facts) const {
  if (facts.deleted_rows > 0 && DeletedShare(*facts.file) > most_deleted_share)
    return Reason::kDeletedRows;
  if (keeps_stats && !facts.HasValidStats()) return Reason::kInvalidStatistics;
  if (takes_all_not_vordered && !IsVOrdered(*facts.file)) return Reason::kNotVOrdered;
  return std::nullopt;
}

bool SelectionRules::IsTooSlight(const Group& group) const {
  const auto may_wait = [&](const Candidate& input) {
    return (input.reason == Reason::kSmall || input.reason == Reason::kUnclustered) &&
           !FaultOf(*input.facts);
  };
  return fast && std::ranges::all_of(group.inputs, may_wait) &&
         std::ssize(group.inputs) < fast_least_files &&
         static_cast<double>(group.LiveBytes()) <
             fast_coefficient * static_cast<double>(sizes.small_below_bytes);
}

int64_t PeerSizeLimit(const Group& group, int64_t target_bytes) {
  constexpr int64_t kLeastGrowth = 4;
  std::vector<int64_t> sizes;
  for (const auto& [facts, reason] : group.inputs) {
    if (reason == Reason::kSmall && facts->live_bytes > target_bytes / kNegligiblePerTarget)
      sizes.push_back(facts->live_bytes);
  }
  std::ranges::sort(sizes, std::greater());
  int64_t rest = group.LiveBytes();
  int64_t too_large = std::numeric_limits<int64_t>::max();
  for (const int64_t size : sizes) {
    rest -= size;
    if (size * kLeastGrowth <= size + rest) break;
    too_large = size;
  }
  return too_large;
}

bool LieTooFarApart(const Group& group, const KeySpace& space, int64_t target_bytes) {
  KeyBox all;
  KeyBox others;
  Widths covered{};
  const auto cover = [&](const KeyBox& box) {
    all.Enclose(box);
    std::ranges::transform(covered, box.widths(), covered.begin(), std::plus());
  };
  for (const Candidate& input : group.inputs) {
    const KeyBox box = space.BoxOf(input.facts->stats);
    if (IsTakenAsSmall(input)) {
      cover(box);
    } else {
      others.Enclose(box);
    }
  }
  cover(others);
  Widths gaps{};
  std::ranges::transform(all.widths(), covered, gaps.begin(), std::minus());
  const int64_t bytes = group.LiveBytes();
  const int64_t fewer_files =
      std::max<int64_t>(0, std::ssize(group.inputs) - FileCountFor(bytes, target_bytes));
  const int64_t worth = fewer_files * target_bytes / kNegligiblePerTarget;
  return std::ranges::max(gaps) * static_cast<double>(std::min(bytes, target_bytes)) >
         static_cast<double>(worth);
}

}  // namespace laketile
