#pragma once

#include "laketile/base/settings.h"
#include "laketile/delta/snapshot.h"

namespace laketile {

/// Delta Spark stops writing to a table with a constraint outside its list of expressions, and
/// stops altering one with such a generated column. Throws Error(kInvalidOperation) if `table` has
/// one that `old` has not.
void CheckSparkTakesNewRules(const Snapshot& old, const Snapshot& table, const Settings& settings);

}  // namespace laketile
