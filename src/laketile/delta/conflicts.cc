#include <fmt/format.h>

#include <algorithm>

#include "laketile/delta/clustering_internal.h"
#include "laketile/delta/conflicts_internal.h"

namespace laketile {
namespace {

std::optional<std::string_view> ChangedPart(const Actions& commit) {
  if (commit.protocol) return "protocol";
  if (std::ranges::contains(commit.domains, kClusteringDomain, &DomainMetadata::domain))
    return "clustering keys";
  if (commit.metadata) return "schema or properties";
  return std::nullopt;
}

}  // namespace

void Rivals::Add(int64_t version, const Actions& commit) {
  if (const auto part = ChangedPart(commit); part && !table_change_) {
    table_change_ = fmt::format("version {} changed the table's {}", version, *part);
  }
  // A deletion vector arrives as a remove and an add of one path, and a backfill of row ids as an
  // add alone, so every mention of a path counts.
  for (const auto* files : {&commit.removes, &commit.adds}) {
    for (const DataFile& file : *files) touched_.emplace(DecodeUri(file.path), version);
  }
  for (const DataFile& file : commit.adds) added_.emplace_back(version, file);
}

std::optional<std::string> Rivals::ConflictWith(std::span<const DataFile> inputs) const {
  if (table_change_ || touched_.empty()) return table_change_;
  for (const DataFile& file : inputs) {
    if (const auto found = touched_.find(DecodeUri(file.path)); found != touched_.end()) {
      return fmt::format("version {} removed or changed {}, which this run read", found->second,
                         file.path);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Rivals::ConflictWithNew(
    const std::function<bool(const DataFile&)>& may_match) const {
  for (const auto& [version, file] : added_) {
    if (may_match(file))
      return fmt::format("version {} added {}, which may hold rows that this run reads or replaces",
                         version, file.path);
  }
  return std::nullopt;
}

}  // namespace laketile
