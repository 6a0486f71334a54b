#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "laketile/delta/snapshot.h"

namespace laketile {

inline constexpr std::string_view kRowTrackingDomain = "delta.rowTracking";

/// The hidden columns in which a copied row keeps its id and the version that last changed it.
struct RowIdColumns {
  std::string id;
  std::string commit_version;
};

/// Whether rows must keep their ids when they are copied.
[[nodiscard]] bool TracksRows(const Snapshot& snapshot);

/// Empty unless the table tracks rows. Throws Error(kCorruptLog) if the table does not name them.
[[nodiscard]] std::optional<RowIdColumns> ReadRowIdColumns(const Snapshot& snapshot);

/// For a table that starts to track rows.
void NameRowIdColumns(Metadata& metadata);

/// Whether new files get row ids, which they also do while row tracking is being turned on.
[[nodiscard]] bool AssignsRowIds(const Snapshot& snapshot);

/// The highest row id so far, from the domain's configuration; -1 with none.
[[nodiscard]] int64_t ReadHighWaterMark(std::optional<std::string_view> configuration);

/// Gives each new file fresh row ids above `high_water_mark`, and commits the new mark.
void AssignRowIds(int64_t high_water_mark, int64_t version, Actions& actions);

}  // namespace laketile
