#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include "laketile/base/units.h"
#include "laketile/delta/clustering_internal.h"
#include "laketile/plan/grouping_internal.h"
#include "laketile/plan/sizing_internal.h"

namespace laketile {
namespace {

// With fewer files than this, a group's last one is often far from the target.
constexpr int64_t kLeastFilesPerGroup = 8;

// Tiles within a cell take it for a cube, so the cells should cut each key equally often.
int64_t CountCells(int64_t bytes, int64_t max_group_bytes, const RewritePlan& plan) {
  const int64_t needed = CeilDiv(bytes + (bytes / 3), max_group_bytes);
  const auto keys = static_cast<double>(plan.keys.size());
  const double slabs = std::ceil(std::pow(static_cast<double>(needed), 1 / keys) - 1e-9);
  const int64_t even = std::llround(std::pow(slabs, keys));
  return bytes / even >= kLeastFilesPerGroup / 2 * plan.target_file_bytes ? even : needed;
}

// The same for any order of the keys.
std::string KeysPrefix(std::vector<ResolvedColumn> keys) {
  std::ranges::sort(keys, {}, &ResolvedColumn::physical);
  return PortableKeys(keys) + ' ';
}

}  // namespace

Grouper::Grouper(const Settings& settings, const RunState& run, Draft& draft)
    : run_(&run),
      plan_(&draft.plan),
      groups_(&draft.groups),
      max_group_bytes_(settings.Read(setting::kMaxGroupSize, ParseSize)) {
  constexpr int64_t kAnySize = int64_t{1} << 60U;
  if (!run.slots) max_group_bytes_ = std::min(max_group_bytes_, run.room_bytes);
  if (run.slots && !settings.Get(setting::kMaxGroupSize)) max_group_bytes_ = kAnySize;
  max_group_bytes_ = std::max(max_group_bytes_, kLeastFilesPerGroup * plan_->target_file_bytes);
  plan_->step_bytes = std::min(StepBytes(settings), max_group_bytes_);
}

void Grouper::Add(const Group& chosen) {
  if (chosen.task.method == Method::kLayOut) return AddKeyed(chosen);
  const int64_t part_bytes =
      run_->slots ? std::min(plan_->step_bytes, CeilDiv(chosen.LiveBytes(), *run_->slots))
                  : plan_->step_bytes;
  AddInParts(chosen, std::max(part_bytes, kLeastFilesPerGroup * plan_->target_file_bytes));
}

void Grouper::AddKeyed(const Group& chosen) {
  const std::string prefix = KeysPrefix(plan_->keys);
  const Group empty{.task = chosen.task};
  std::map<std::string_view, Group> cells;
  Group rest = empty;
  Routing routing{.name = fmt::format("{}{}.{}", prefix, run_->id, plan_->routings.size())};
  for (const Candidate& input : chosen.inputs) {
    const StringMap& tags = *input.facts->file->tags;
    const std::string_view cell = Lookup(tags, kCellTag).value_or("");
    const bool is_routed = cell.starts_with(prefix);
    (is_routed ? cells.try_emplace(cell, empty).first->second : rest).inputs.push_back(input);
    if (const auto outline = Lookup(tags, kOutlineTag); outline && is_routed) {
      routing = {.name = std::string(cell.substr(0, cell.rfind(' '))),
                 .outline = std::string(*outline)};
    }
  }
  const bool is_due = !routing.outline.empty() || rest.LiveBytes() > max_group_bytes_;
  if (is_due && !rest.inputs.empty() && !run_->routed) {
    routing.cells = CountCells(chosen.LiveBytes(), max_group_bytes_, *plan_);
    return AddRouting(rest, std::move(routing));
  }
  for (const auto& [name, cell] : cells) AddInParts(cell, max_group_bytes_);
  AddInParts(rest, max_group_bytes_);
}

void Grouper::AddRouting(const Group& group, Routing routing) {
  constexpr int64_t kBytesPerRoutedFile = 32 * kMiB;
  // Routed files are not clustered yet, and no tag may say so to another engine.
  const Group batches{.inputs = group.inputs,
                      .task = {.method = Method::kRoute, .routing = plan_->routings.size()}};
  AddInParts(batches,
             std::clamp(routing.cells * kBytesPerRoutedFile, plan_->step_bytes, max_group_bytes_));
  plan_->routings.push_back(std::move(routing));
}

// Cuts the group into consecutive parts of about equal size.
void Grouper::AddInParts(const Group& group, int64_t most_bytes) {
  const int64_t total = std::max<int64_t>(1, group.LiveBytes());
  const int64_t part_bytes = CeilDiv(total, CeilDiv(total, most_bytes));
  std::vector<Group> parts(CeilDiv(total, part_bytes), {.task = group.task});
  int64_t before = 0;
  for (const Candidate& input : group.inputs) {
    const int64_t bytes = input.facts->live_bytes;
    parts[std::min(before + (bytes / 2), total - 1) / part_bytes].inputs.push_back(input);
    before += bytes;
  }
  for (Group& part : parts) {
    if (part.IsWorthRunning(plan_->target_file_bytes)) groups_->push_back(std::move(part));
  }
}

}  // namespace laketile
