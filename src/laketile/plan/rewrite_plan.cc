#include "laketile/plan/rewrite_plan.h"

#include <array>
#include "laketile/base/units.h"

namespace laketile {

std::string_view RewriteKindName(RewriteKind kind) {
  constexpr std::array kNames = {"compaction", "clustering", "zorder", "purge"};
  return kNames[static_cast<size_t>(kind)];
}

std::string FormatTotal(const FileTotal& total) {
  return CountOf(total.files, "file") + " (" + FormatBytes(total.bytes) + ')';
}

std::string_view ReasonName(Reason reason) {
  constexpr std::array kNames = {"small",        "unclustered",       "full",
                                 "deleted-rows", "dropped-columns",   "overlapping",
                                 "oversized",    "no-key-statistics", "invalid-statistics",
                                 "partial-cube", "not-v-ordered"};
  return kNames[static_cast<size_t>(reason)];
}

}  // namespace laketile
