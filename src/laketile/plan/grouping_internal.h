#pragma once

#include <string_view>

#include "laketile/base/settings.h"
#include "laketile/plan/draft_internal.h"

namespace laketile {

/// On a routed file: its routing's name, a space, and the number of its cell.
inline constexpr std::string_view kCellTag = "LAKETILE_CELL";
/// On the first file of each routed batch, so that a later run can route the rest alike.
inline constexpr std::string_view kOutlineTag = "LAKETILE_CELL_OUTLINE";

/// Turns the files chosen in a partition into groups that are small enough to risk and to spill.
class Grouper {
 public:
  /// Sets the step size of the draft's plan. The draft and `run` must outlive the grouper.
  Grouper(const Settings& settings, const RunState& run, Draft& draft);

  void Add(const Group& chosen);

 private:
  void AddKeyed(const Group& chosen);
  void AddRouting(const Group& group, Routing routing);
  void AddInParts(const Group& group, int64_t most_bytes);

  const RunState* run_;
  RewritePlan* plan_;
  std::vector<Group>* groups_;
  int64_t max_group_bytes_;
};

}  // namespace laketile
