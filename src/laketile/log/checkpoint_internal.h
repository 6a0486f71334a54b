#pragma once

#include <cstdint>

#include "laketile/base/execution_internal.h"
#include "laketile/delta/checkpoint_policy_internal.h"
#include "laketile/delta/snapshot.h"
#include "laketile/storage/store.h"

namespace laketile {

/// Writes a checkpoint of `snapshot`, which has its tombstones. It takes the place of an unreadable
/// one, and moves `_last_checkpoint` on, though never back.
void WriteCheckpoint(Store& store, Snapshot snapshot, CheckpointKind kind, Execution& execution);

/// The version that `_last_checkpoint` gives; -1 if it is absent or torn.
[[nodiscard]] int64_t ReadCheckpointHint(Store& store);

}  // namespace laketile
