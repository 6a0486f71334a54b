#pragma once

#include <string>

#include "laketile/laketile.h"

namespace laketile::cli {

/// A result in words, for people.
[[nodiscard]] std::string Describe(const std::string& table, const RewriteResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const ClusterByResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const VacuumResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const CheckpointResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const HealthResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const QualityResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const MaintainResult& result,
                                   bool dry_run);

[[nodiscard]] std::string Describe(const std::string& table, const WriteResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const ChangeResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const PropertiesResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const VOrderFileResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const DetailResult& result,
                                   bool dry_run);
[[nodiscard]] std::string Describe(const std::string& table, const HistoryResult& result,
                                   bool dry_run);

}  // namespace laketile::cli
