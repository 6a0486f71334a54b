#include <algorithm>
#include <cmath>

#include "laketile/plan/file_facts_internal.h"
#include "laketile/plan/quality_internal.h"
#include "laketile/plan/text_scale_internal.h"

namespace laketile {
namespace {

// NOLINTNEXTLINE(google-runtime-float): a double cannot tell large 64-bit ids apart.
using Length = long double;

// The files' minimums and maximums, each sorted by itself, which is all that depths depend on.
struct Bounds {
  std::vector<Value> mins;
  std::vector<Value> maxes;
};

// Where values lie on a line, on which each takes up `unit`.
class Line {
 public:
  Line(const Type& type, const Bounds& bounds) : type_(type) {
    if (type.kind == TypeKind::kString) {
      size_t longest = 0;
      for (const auto* values : {&bounds.mins, &bounds.maxes}) {
        for (const Value& value : *values)
          longest = std::max(longest, std::get<std::string>(value).size());
      }
      text_.emplace(std::get<std::string>(bounds.mins.front()),
                    std::get<std::string>(bounds.maxes.back()), longest);
    }
    origin_ = At(bounds.mins.front());
    if (const Length range = At(bounds.maxes.back()); IsFloating(type) && range > 0)
      unit_ = range * 1e-9;
  }

  [[nodiscard]] Length Start(const Value& min) const { return At(min); }
  [[nodiscard]] Length End(const Value& max) const { return At(max) + unit_; }

 private:
  [[nodiscard]] Length At(const Value& value) const {
    if (text_) return text_->NumberOf(std::get<std::string>(value)) - origin_;
    if (IsText(type_))
      return static_cast<Length>(UnpackWideDecimal(std::get<std::string>(value))) - origin_;
    const Number number = std::get<Number>(value);
    return (IsFloating(type_) ? NumberToFloating(type_, number) : static_cast<Length>(number)) -
           origin_;
  }

  Type type_;
  std::optional<TextScale> text_;
  Length origin_ = 0;
  Length unit_ = 1;
};

// `unbounded` more files cannot be skipped at all, and the rest of `files` hold only nulls.
Skipping Measure(const Type& type, const Bounds& bounds, int64_t unbounded, int64_t files) {
  const Line line(type, bounds);
  const auto bounded = std::ssize(bounds.mins);
  Length total = 0;
  Length covered = 0;
  Length reached = 0;
  int64_t ended = 0;
  int64_t max_depth = 0;
  double disjoint_pairs = 0;
  for (int64_t i = 0; i < bounded; ++i) {
    while (bounds.maxes[ended] < bounds.mins[i]) ++ended;
    max_depth = std::max(max_depth, i + 1 - ended);
    disjoint_pairs += static_cast<double>(ended);
    const Length start = line.Start(bounds.mins[i]);
    const Length end = line.End(bounds.maxes[i]);
    total += end - start;
    covered += end - std::max(start, reached);
    reached = end;
  }
  const auto pairs = [](int64_t count) { return static_cast<double>(count * (count - 1)) / 2; };
  const double depth =
      std::min(static_cast<double>(total / covered), static_cast<double>(max_depth)) +
      static_cast<double>(unbounded);
  return {
      .coverage_percent = static_cast<double>(100 * total / reached / bounded),
      .mean_depth = depth,
      .max_depth = max_depth + unbounded,
      .overlap_ratio = (pairs(bounded + unbounded) - disjoint_pairs) / std::max(1.0, pairs(files)),
      .effectiveness = 1 - ((depth - 1) / static_cast<double>(std::max<int64_t>(1, files - 1)))};
}

bool IsMeasurable(const ResolvedColumn& column, const ColumnStats& stats) {
  const auto is_finite = [&](const std::optional<Value>& bound) {
    return !IsFloating(column.type) ||
           (bound && std::isfinite(NumberToFloating(column.type, std::get<Number>(*bound))));
  };
  return HasBounds(column.type) && !column.collated && stats.IsBounded() && is_finite(stats.min) &&
         is_finite(stats.max);
}

}  // namespace

std::vector<ColumnQuality> MeasureQuality(const Snapshot& snapshot,
                                          std::span<const ResolvedColumn> columns,
                                          Execution& execution) {
  std::vector<FileFacts> files = ReadFacts(snapshot.files, columns, execution);
  std::vector<ColumnQuality> rows(columns.size());
  execution.ForEach(columns.size(), [&](size_t index) {
    const ResolvedColumn& column = columns[index];
    const bool is_partition = snapshot.IsPartitionColumn(column.path);
    Bounds bounds;
    int64_t unbounded = 0;
    for (FileFacts& facts : files) {
      ColumnStats& stats = facts.stats.columns[index];
      if (is_partition) stats = PartitionStats(*facts.file, column, facts.stats.rows.value_or(0));
      if (stats.min && stats.max && IsMeasurable(column, stats)) {
        bounds.mins.push_back(std::move(*stats.min));
        bounds.maxes.push_back(std::move(*stats.max));
      } else if (!facts.stats.IsAllNull(index)) {
        ++unbounded;
      }
    }
    std::ranges::sort(bounds.mins);
    std::ranges::sort(bounds.maxes);
    ColumnQuality& row = rows[index] = {.column = FormatColumn(column.path),
                                        .files = std::ssize(files),
                                        .files_with_bounds = std::ssize(bounds.mins)};
    if (!bounds.mins.empty()) row.skipping = Measure(column.type, bounds, unbounded, row.files);
  });
  return rows;
}

}  // namespace laketile
