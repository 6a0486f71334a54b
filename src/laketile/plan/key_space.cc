#include <algorithm>
#include <cmath>

#include <numeric>

#include "laketile/base/text_internal.h"
#include "laketile/plan/key_space_internal.h"
#include "laketile/plan/text_scale_internal.h"

namespace laketile {
namespace {

// The value that lies `share` of the way from `min` to `max`, for a share in [0, 1).
Value Interpolate(const Type& type, const Value& min, const Value& max, double share) {
  if (const auto* low = std::get_if<Number>(&min)) {
    const Number high = std::get<Number>(max);
    if (IsFloating(type)) {
      return FloatingToNumber(
          type, std::lerp(NumberToFloating(type, *low), NumberToFloating(type, high), share));
    }
    const auto width = static_cast<double>(Int128{high} - *low + 1);
    return static_cast<Number>(*low + static_cast<Int128>(width * share));
  }
  const auto& low = std::get<std::string>(min);
  const auto& high = std::get<std::string>(max);
  const TextScale scale(low, high, std::max(low.size(), high.size()));
  return scale.TextOf(std::lerp(scale.NumberOf(low), scale.NumberOf(high) + 1, share));
}

// A number in [0, 1) that is as good as random, and that depends on this file alone. The order of
// the files changes with each checkpoint, and a plan must not.
double ChanceOf(const FileFacts& facts, size_t key) {
  uint64_t bits = (static_cast<uint64_t>(facts.bytes) * kMaxKeys) + key;
  for (const ColumnStats& column : facts.stats.columns) {
    for (const auto* bound : {&column.min, &column.max}) {
      bits = (bits ^ std::hash<std::optional<Value>>()(*bound)) * 0x9E3779B97F4A7C15U;
      bits ^= bits >> 29U;
    }
  }
  return static_cast<double>(bits >> 16U) * 0x1p-48;
}

// Enough to tell the narrowest file from none, and few for a partition of few files.
double ProbeCount(size_t files, size_t keys) {
  const auto count = static_cast<double>(files);
  return std::max(std::min(4096.0, 64 * count), 8 * std::pow(count, 1 / static_cast<double>(keys)));
}

}  // namespace

Widths IdealWidths(const Widths& width, const Widths& grain, double tiles) {
  constexpr int kBisections = 16;
  Widths ideal{};
  double wide = std::ranges::max(width);
  double narrow = wide / std::max(1.0, tiles);
  for (int step = 0; step < kBisections; ++step) {
    const double common = std::sqrt(narrow * wide);
    double count = 1;
    for (size_t key = 0; key < kMaxKeys; ++key) {
      ideal[key] = std::min(std::max(common, grain[key]), width[key]);
      if (ideal[key] > 0) count *= width[key] / ideal[key];
    }
    (count > tiles ? narrow : wide) = common;
  }
  return ideal;
}

void KeyBox::Enclose(const KeyBox& other) {
  for (size_t key = 0; key < kMaxKeys; ++key) {
    ranges[key] = {.low = std::min(ranges[key].low, other.ranges[key].low),
                   .high = std::max(ranges[key].high, other.ranges[key].high)};
  }
}

Widths KeyBox::widths() const {
  Widths widths{};
  std::ranges::transform(ranges, widths.begin(), &Range::width);
  return widths;
}

std::vector<ResolvedColumn> ScoredColumns(const Snapshot& snapshot,
                                          std::span<const ResolvedColumn> keys) {
  std::vector<std::vector<ResolvedColumn>> leaves;
  for (const ResolvedColumn& key : keys) {
    leaves.push_back(ColumnsWithin(snapshot.schema, key.path));
    std::erase_if(leaves.back(), [](const ResolvedColumn& leaf) { return !HasBounds(leaf.type); });
  }
  return TakeInTurns(leaves);
}

KeySpace::KeySpace(const Snapshot& snapshot, FactsList files,
                   std::span<const ResolvedColumn> columns)
    : prefix_length_(StringPrefixLength(snapshot)) {
  for (const ResolvedColumn& column : columns) {
    types_.push_back(column.type);
    axes_.push_back(DrawAxis(files, axes_.size(), ProbeCount(files.size(), columns.size())));
  }
}

// Past the prefix that the log keeps, bounds cannot tell strings apart, whatever the layout.
Value KeySpace::Shortened(size_t key, const Value& bound) const {
  if (types_[key].kind != TypeKind::kString) return bound;
  const auto& text = std::get<std::string>(bound);
  return text.substr(0, PrefixBytes(text, prefix_length_));
}

KeySpace::Axis KeySpace::DrawAxis(FactsList files, size_t key, double probes) const {
  const auto weight = [&](const FileFacts* facts) {
    const ColumnStats& column = facts->stats.columns[key];
    if (!column.IsBounded()) return 0.0;
    return std::max(0.0, static_cast<double>(facts->stats.rows.value_or(0)) -
                             static_cast<double>(column.null_count.value_or(0)));
  };
  const double total = std::transform_reduce(files.begin(), files.end(), 0.0, std::plus(), weight);
  Axis axis;
  if (total == 0) return axis;
  for (const FileFacts* facts : files) {
    const auto& [logged_min, logged_max, nulls] = facts->stats.columns[key];
    if (!logged_min || !logged_max) continue;
    const double chance = ChanceOf(*facts, key);
    const auto count = static_cast<int64_t>((probes * weight(facts) / total) + chance);
    if (count == 0) continue;
    const Value min = Shortened(key, *logged_min);
    const Value max = std::max(min, Shortened(key, *logged_max));
    const double offset = std::fmod(chance * 4096, 1);
    for (int64_t i = 0; i < count; ++i) {
      const double share = (static_cast<double>(i) + offset) / static_cast<double>(count);
      axis.probes.push_back(std::clamp(Interpolate(types_[key], min, max, share), min, max));
    }
  }
  std::ranges::sort(axis.probes);
  for (auto run = axis.probes.begin(); run != axis.probes.end();) {
    const auto end =
        std::find_if(run, axis.probes.end(), [&](const Value& v) { return v != *run; });
    for (const auto equal = static_cast<double>(end - run); run != end; ++run)
      axis.equal_before.push_back(axis.equal_before.back() + equal);
  }
  return axis;
}

KeyBox KeySpace::BoxOf(const FileStats& stats) const {
  KeyBox box;
  for (size_t key = 0; key < keys(); ++key) {
    if (stats.IsAllNull(key)) continue;
    const std::vector<Value>& probes = axes_[key].probes;
    const auto rank = [&](auto probe) {
      return static_cast<float>(probe - probes.begin()) / static_cast<float>(probes.size());
    };
    const auto& [min, max, nulls] = stats.columns[key];
    Range& range = box.ranges[key] = {.low = 0, .high = 1};
    if (!Knows(key) || (min && max && *min > *max)) continue;
    if (min) range.low = rank(std::ranges::lower_bound(probes, Shortened(key, *min)));
    if (max) range.high = rank(std::ranges::upper_bound(probes, *max));
  }
  return box;
}

Widths KeySpace::WidthsOfTiles(const KeyBox& box, double files) const {
  Widths grain{};
  for (size_t key = 0; key < keys(); ++key) {
    const Axis& axis = axes_[key];
    const auto probes = static_cast<double>(axis.probes.size());
    const int64_t first = std::llround(box.ranges[key].low * probes);
    const int64_t last = std::llround(box.ranges[key].high * probes);
    if (first >= last) continue;
    grain[key] = (axis.equal_before[last] - axis.equal_before[first]) /
                 static_cast<double>(last - first) / probes;
  }
  return IdealWidths(box.widths(), grain, files);
}

double KeySpace::MeanOf(const Widths& widths) const {
  double sum = 0;
  // A file that lies between two probes is narrow, but it has some width.
  for (size_t key = 0; key < keys(); ++key)
    sum += std::max(widths[key], 1 / static_cast<double>(axes_[key].probes.size() + 1));
  return sum / static_cast<double>(std::max<size_t>(1, keys()));
}

}  // namespace laketile
