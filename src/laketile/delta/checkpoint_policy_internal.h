#pragma once

#include <cstdint>

#include "laketile/delta/snapshot.h"

namespace laketile {

enum class CheckpointKind : uint8_t { kClassic, kV2 };

/// The kind that the table's properties ask for.
[[nodiscard]] CheckpointKind CheckpointKindOf(const Snapshot& snapshot);

/// The forms in which the table's checkpoints keep statistics. With neither, they are lost there.
struct CheckpointStats {
  bool as_json = true;
  bool as_struct = false;
};
[[nodiscard]] CheckpointStats CheckpointStatsOf(const Snapshot& snapshot);

/// The version below which the feature checkpointProtection forbids new checkpoints, and allows a
/// clean-up only of everything at once; 0 without it.
[[nodiscard]] int64_t FirstUnprotectedVersion(const Snapshot& snapshot);

/// Whether the table's interval asks for a checkpoint of `version`.
[[nodiscard]] bool IsCheckpointDue(const Snapshot& snapshot, int64_t version);

/// Whether the table's writers have let too many commits follow `checkpoint_version`, which is -1
/// if there is no checkpoint.
[[nodiscard]] bool IsCheckpointOverdue(const Snapshot& snapshot, int64_t version,
                                       int64_t checkpoint_version);

}  // namespace laketile
