#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "laketile/plan/rewrite_plan.h"

namespace laketile {

/// Worst first. The first four have the numbers of Fabric's anomaly codes.
enum class Problem : uint8_t {
  kInvalidStatistics = 1,
  kDeletedRows,
  kSmallFiles,
  kOldCheckpoint,
  kUnclusteredFiles,
  kClusteringDecay,
  kOversizedFiles,
  kNoKeyStatistics,
  kFormerKeys,
};

struct Finding {
  Problem problem = Problem::kSmallFiles;

  /// One sentence.
  std::string detail;

  /// What the remedy rewrites. Findings may share files.
  FileTotal cost;

  /// For example "small-files", "Many small files", and the command "optimize".
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view title() const;
  [[nodiscard]] std::string_view remedy() const;
  /// The title, with its code or a mark of advice.
  [[nodiscard]] std::string Heading() const;
  /// For example "rewrites 2 files (1.0 MiB)".
  [[nodiscard]] std::string DescribeCost() const;

  /// Fabric's PotentialAnomalyType, or 0 if it has none for this.
  [[nodiscard]] int anomaly_code() const {
    return problem <= Problem::kOldCheckpoint ? static_cast<int>(problem) : 0;
  }
  /// It is for a person to decide on, and maintenance leaves it.
  [[nodiscard]] bool is_advice() const { return problem == Problem::kFormerKeys; }
};

/// Counts of files, in Fabric's nine bins.
struct Histogram {
  static constexpr size_t kBins = 9;

  /// Fabric names a bin's column by this and the bin's label.
  std::string_view name;
  std::array<std::string_view, kBins> labels;
  std::array<int64_t, kBins> files{};
};

struct TableHealth {
  int64_t version = 0;
  std::optional<int64_t> checkpoint_version;
  /// Deleted rows count too.
  int64_t rows = 0;
  int64_t deleted_rows = 0;
  int64_t files = 0;
  int64_t files_with_deleted_rows = 0;
  int64_t bytes = 0;
  /// By their rows, their deleted rows and their size.
  std::array<Histogram, 3> histograms;
  std::vector<std::string> keys;
  /// Worst first.
  std::vector<Finding> findings;
  /// What it takes to mend them all, and what a query is then spared.
  FileTotal cost;
  double gain_bytes = 0;
  /// Of the files in `cost`, those that Fabric has V-Ordered.
  int64_t vordered_files = 0;

  [[nodiscard]] int anomaly_code() const {
    return findings.empty() ? 0 : findings.front().anomaly_code();
  }
  [[nodiscard]] bool NeedsWork() const {
    return !findings.empty() && !findings.front().is_advice();
  }
};

/// The headings of its findings.
[[nodiscard]] std::string ListFindings(const TableHealth& health);
/// Its rows, files, keys and version, in two sentences.
[[nodiscard]] std::string DescribeContents(const TableHealth& health);

}  // namespace laketile
