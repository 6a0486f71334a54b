#include "laketile/plan/table_health.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "laketile/base/units.h"

namespace laketile {
namespace {

struct Wording {
  std::string_view name;
  std::string_view title;
  std::string_view remedy;
};

const Wording& WordingOf(Problem problem) {
  static constexpr std::array<Wording, 9> kWordings = {
      {{"invalid-statistics", "Invalid file statistics", "optimize"},
       {"deleted-rows", "Many deleted rows", "optimize"},
       {"small-files", "Many small files", "optimize"},
       {"old-checkpoint", "No recent checkpoint", "checkpoint"},
       {"unclustered-files", "Unclustered files", "optimize"},
       {"clustering-decay", "Clustering decay", "maintain"},
       {"oversized-files", "Oversized files", "optimize"},
       {"no-key-statistics", "Missing key statistics", "optimize"},
       {"former-keys", "Former keys", "optimize --full"}}};
  return kWordings[static_cast<size_t>(problem) - 1];
}

}  // namespace

std::string_view Finding::name() const { return WordingOf(problem).name; }
std::string_view Finding::title() const { return WordingOf(problem).title; }
std::string_view Finding::remedy() const { return WordingOf(problem).remedy; }

std::string Finding::Heading() const {
  if (anomaly_code() > 0) return fmt::format("{} (code {})", title(), anomaly_code());
  return fmt::format("{}{}", title(), is_advice() ? " (advice)" : "");
}

std::string Finding::DescribeCost() const {
  return "rewrites " + (cost.files > 0 ? FormatTotal(cost) : "no data");
}

std::string ListFindings(const TableHealth& health) {
  std::vector<std::string> headings;
  for (const Finding& finding : health.findings) headings.push_back(finding.Heading());
  return fmt::format("{}", fmt::join(headings, ", "));
}

std::string DescribeContents(const TableHealth& health) {
  return fmt::format(
      "{} in {}{}{}. Version {}, with {}.", CountOf(health.rows, "row"),
      FormatTotal({.files = health.files, .bytes = health.bytes}),
      health.deleted_rows > 0
          ? fmt::format(", {} of them deleted", FormatCount(health.deleted_rows))
          : "",
      health.keys.empty() ? "" : fmt::format(", with the keys {}", fmt::join(health.keys, ", ")),
      health.version,
      health.checkpoint_version ? fmt::format("a checkpoint of {}", *health.checkpoint_version)
                                : "no checkpoint");
}

}  // namespace laketile
