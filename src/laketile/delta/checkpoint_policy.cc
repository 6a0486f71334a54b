#include "laketile/delta/checkpoint_policy_internal.h"
#include "laketile/delta/features_internal.h"

namespace laketile {
namespace {

constexpr std::string_view kIntervalProperty = "delta.checkpointInterval";

}  // namespace

CheckpointKind CheckpointKindOf(const Snapshot& snapshot) {
  return IsEnabled(snapshot, "v2Checkpoint") ? CheckpointKind::kV2 : CheckpointKind::kClassic;
}

CheckpointStats CheckpointStatsOf(const Snapshot& snapshot) {
  const bool as_json = snapshot.FlagProperty("delta.checkpoint.writeStatsAsJson", true);
  // Unasked, the struct is written only where the statistics would otherwise be lost.
  return {.as_json = as_json,
          .as_struct = snapshot.FlagProperty("delta.checkpoint.writeStatsAsStruct", !as_json)};
}

int64_t FirstUnprotectedVersion(const Snapshot& snapshot) {
  if (!HasFeature(snapshot.protocol, "checkpointProtection")) return 0;
  return snapshot.IntegerProperty("delta.requireCheckpointProtectionBeforeVersion", 0);
}

bool IsCheckpointDue(const Snapshot& snapshot, int64_t version) {
  const int64_t interval = snapshot.IntegerProperty(kIntervalProperty, 10);
  return version > 0 && interval > 0 && version % interval == 0;
}

bool IsCheckpointOverdue(const Snapshot& snapshot, int64_t version, int64_t checkpoint_version) {
  // Two intervals. Where the table sets none, delta-rs leaves 100 commits between checkpoints.
  const int64_t interval = snapshot.IntegerProperty(kIntervalProperty, 50);
  return interval > 0 && version >= FirstUnprotectedVersion(snapshot) &&
         (version - checkpoint_version - 1) / 2 >= interval;
}

}  // namespace laketile
