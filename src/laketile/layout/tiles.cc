#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>

#include "laketile/base/buffer_internal.h"
#include "laketile/delta/clustering_internal.h"
#include "laketile/layout/box_internal.h"
#include "laketile/layout/tiles_internal.h"

namespace laketile {
namespace {

struct Point {
  std::array<Rank, kMaxKeys> ranks{};
  Position position = 0;
};

constexpr uint64_t Coordinate(uint32_t rank_or_bin, Position position) {
  return (uint64_t{rank_or_bin} << 32U) | position;
}

enum class Level : uint8_t { kFile, kRowGroup, kCell };

void CollectValues(const Outline& outline, std::span<KeySample> values) {
  if (!outline.sides.empty()) values[outline.key].push_back(outline.value);
  for (const Outline& side : outline.sides) CollectValues(side, values);
}

}  // namespace

struct Tiles::Cut {
  uint32_t key = 0;
  Rank rank = 0;
  /// Zero, unless the cut runs through the rows of one value.
  Position position = 0;
  /// Null in a cell.
  std::unique_ptr<std::array<Cut, 2>> sides;
  bool is_file = false;
  bool is_row_group = false;
  bool parts_files = false;

  [[nodiscard]] bool IsLeft(const Point& point) const {
    return Coordinate(point.ranks[key], point.position) < Coordinate(rank, position);
  }

  void CollectEdges(std::span<std::vector<Rank>> edges) const {
    if (!sides) return;
    edges[key].push_back(rank);
    if (position != 0) edges[key].push_back(rank + 1);
    for (const Cut& side : *sides) side.CollectEdges(edges);
  }

  [[nodiscard]] Outline ToOutline(std::span<const RankedSample> keys) const {
    if (!sides) return {};
    Outline outline{.key = key, .after = rank % 2 == 1, .position = position};
    if (rank >= 2) outline.value = keys[key].distinct[(rank / 2) - 1];
    for (const Cut& side : *sides) outline.sides.push_back(side.ToOutline(keys));
    return outline;
  }

  // `keys` ranks the outline's own values.
  void FromOutline(const Outline& outline, std::span<const RankedSample> keys) {
    is_file = is_row_group = outline.sides.empty();
    if (is_file) return;
    key = outline.key;
    position = outline.position;
    rank = outline.after ? 1 : 0;
    if (outline.value) {
      const std::vector<Value>& distinct = keys[key].distinct;
      rank += 2 * static_cast<Rank>(std::ranges::upper_bound(distinct, *outline.value) -
                                    distinct.begin());
    }
    sides = std::make_unique<std::array<Cut, 2>>();
    for (size_t side = 0; side < 2; ++side) (*sides)[side].FromOutline(outline.sides[side], keys);
  }
};

class Tiles::Builder {
 public:
  Builder(std::span<const RankedSample> keys, const TileCounts& counts, Execution& execution)
      : keys_(keys), counts_(counts), execution_(&execution) {}

  [[nodiscard]] Cut Build(std::span<const Position> positions) const {
    std::vector<Point> points(positions.size());
    for (size_t i = 0; i < points.size(); ++i) {
      points[i].position = positions[i];
      for (size_t key = 0; key < keys_.size(); ++key) points[i].ranks[key] = keys_[key].ranks[i];
    }
    Cut root;
    Split(points,
          {.level = Level::kFile,
           .points = PointsPer(points, counts_.files),
           .tolerance = counts_.file_tolerance},
          root);
    return root;
  }

 private:
  /// The tiles of one level.
  struct Unit {
    Level level;
    double points;
    double tolerance;

    [[nodiscard]] double CountIn(size_t size) const {
      return std::max(1.0, std::round(static_cast<double>(size) / points));
    }
    [[nodiscard]] double ErrorIn(size_t size) const {
      return std::abs((static_cast<double>(size) / (CountIn(size) * points)) - 1);
    }
  };

  struct Candidate {
    uint32_t key = 0;
    Rank rank = 0;
    Position position = 0;
    /// 0 within the tolerance, 1 nearly so, 2 through the rows of one value.
    int compromise = 0;
    double scan = 0;
  };

  static double PointsPer(std::span<const Point> points, int64_t tiles) {
    return std::max(1.0, static_cast<double>(points.size()) / static_cast<double>(tiles));
  }

  void Split(std::span<Point> points, const Unit& unit, Cut& cut) const {
    const std::optional<Candidate> best = BestCandidate(points, unit);
    if (!best) {
      // Below files, sizes matter less than clean cuts.
      if (unit.level == Level::kFile) {
        cut.is_file = true;
        Split(points,
              {.level = Level::kRowGroup,
               .points = PointsPer(points, counts_.row_groups_per_file),
               .tolerance = 0.2},
              cut);
      } else if (unit.level == Level::kRowGroup) {
        cut.is_row_group = true;
        Split(points,
              {.level = Level::kCell,
               .points = PointsPer(points, counts_.cells_per_row_group),
               .tolerance = 0.5},
              cut);
      }
      return;
    }
    cut.key = best->key;
    cut.rank = best->rank;
    cut.position = best->position;
    cut.parts_files = unit.level == Level::kFile;
    cut.sides = std::make_unique<std::array<Cut, 2>>();
    const size_t right =
        std::ranges::partition(points, [&](const Point& p) { return cut.IsLeft(p); }).size();
    const std::array halves = {points.first(points.size() - right), points.last(right)};
    execution_->ForEach(2, [&](size_t side) { Split(halves[side], unit, (*cut.sides)[side]); });
  }

  [[nodiscard]] std::optional<Candidate> BestCandidate(std::span<const Point> points,
                                                       const Unit& unit) const {
    const double tiles = unit.CountIn(points.size());
    if (tiles < 2) return std::nullopt;
    const Box box = Measure(points, Cut{})[1];
    const Widths ideal = IdealWidths(box.width, box.grain, tiles);
    std::vector<Candidate> candidates;
    for (uint32_t key = 0; key < keys_.size(); ++key) {
      // Between two of the slabs that the ideal tiles make, and between two whole tiles.
      const double slabs = std::max(2.0, std::round(box.width[key] / ideal[key]));
      const double left = std::max(1.0, std::floor(0.49 + (tiles * std::floor(slabs / 2) / slabs)));
      AddCandidates(points, unit, key,
                    static_cast<size_t>(static_cast<double>(points.size()) * left / tiles),
                    candidates);
    }
    if (candidates.empty()) return std::nullopt;
    for (Candidate& candidate : candidates) {
      // A key with common values can be cut cleanly only while its slabs still hold many tiles, so
      // if it is due to be cut at all, it goes first.
      constexpr double kHeadStart = 0.2;
      const uint32_t key = candidate.key;
      const bool is_due = box.width[key] >= 1.5 * ideal[key];
      const double coarseness = is_due ? std::min(1.0, box.coarsest[key] / ideal[key]) : 0;
      candidate.scan = ExpectedScan(points, unit, candidate) * (1 - (kHeadStart * coarseness));
    }
    return std::ranges::min(candidates, {}, [](const Candidate& candidate) {
      // What it is worth to keep to the size, and to cut between two values.
      constexpr std::array kPenalties = {1.0, 1.1, 1.21};
      return candidate.scan * kPenalties[candidate.compromise];
    });
  }

  // The cuts on `key` that come nearest to leaving `wanted` points on the left.
  static void AddCandidates(std::span<const Point> points, const Unit& unit, uint32_t key,
                            size_t wanted, std::vector<Candidate>& candidates) {
    constexpr double kNearly = 1.6;
    Buffer<uint64_t> coordinates(points.size());
    std::ranges::transform(points, coordinates.begin(), [&](const Point& point) {
      return Coordinate(point.ranks[key], point.position);
    });
    std::ranges::nth_element(coordinates, coordinates.begin() + static_cast<ptrdiff_t>(wanted));
    const uint64_t pivot = coordinates[wanted];
    const auto rank = static_cast<Rank>(pivot >> 32U);
    const auto count_below = [&](uint64_t threshold) -> size_t {
      return std::ranges::count_if(coordinates, [&](uint64_t other) { return other < threshold; });
    };
    for (const Rank edge : {rank, rank + 1}) {
      const size_t left = count_below(Coordinate(edge, 0));
      if (left == 0 || left == points.size()) continue;
      const double error = std::max(unit.ErrorIn(left), unit.ErrorIn(points.size() - left));
      if (error > unit.tolerance * kNearly) continue;
      candidates.push_back(
          {.key = key, .rank = edge, .compromise = error <= unit.tolerance ? 0 : 1});
    }
    if (unit.level != Level::kCell && count_below(pivot) > 0) {
      candidates.push_back(
          {.key = key, .rank = rank, .position = static_cast<Position>(pivot), .compromise = 2});
    }
  }

  // The boxes of the points on the left and on the right of a cut, from a few of them.
  [[nodiscard]] std::array<Box, 2> Measure(std::span<const Point> points, const Cut& cut) const {
    constexpr size_t kMostPoints = 2048;
    std::array<Box, 2> boxes;
    for (size_t i = 0; i < points.size(); i += 1 + (points.size() / kMostPoints))
      boxes[cut.IsLeft(points[i]) ? 0 : 1].Add(keys_, points[i].ranks);
    for (Box& box : boxes) box.Finish(keys_);
    return boxes;
  }

  // Rows times their tile's width, over both sides and all keys, if the later cuts are ideal.
  [[nodiscard]] double ExpectedScan(std::span<const Point> points, const Unit& unit,
                                    const Candidate& candidate) const {
    const std::array<Box, 2> boxes = Measure(
        points, {.key = candidate.key, .rank = candidate.rank, .position = candidate.position});
    double scan = 0;
    for (const Box& box : boxes) {
      const double share = box.points / (boxes[0].points + boxes[1].points);
      const double tiles = share * unit.CountIn(points.size());
      for (const double width : IdealWidths(box.width, box.grain, tiles)) scan += share * width;
    }
    return scan;
  }

  std::span<const RankedSample> keys_;
  TileCounts counts_;
  Execution* execution_;
};

Tiles::Tiles(std::span<const RankedSample> keys, std::span<const Position> positions,
             const TileCounts& counts, Execution& execution) {
  Compile(Builder(keys, counts, execution).Build(positions), keys);
}

Tiles::Tiles(const Outline& outline, size_t keys) {
  std::vector<KeySample> values(keys);
  CollectValues(outline, values);
  std::vector<RankedSample> ranked(keys);
  std::ranges::transform(values, ranked.begin(), RankSample);
  Cut root;
  root.FromOutline(outline, ranked);
  Compile(root, ranked);
}

Outline Tiles::Draw(std::span<const RankedSample> keys, std::span<const Position> positions,
                    int64_t files, Execution& execution) {
  return Builder(keys, {.files = files}, execution).Build(positions).ToOutline(keys);
}

void Tiles::Compile(const Cut& root, std::span<const RankedSample> keys) {
  std::vector<std::vector<Rank>> edges(keys.size());
  root.CollectEdges(edges);
  for (size_t key = 0; key < keys.size(); ++key)
    binners_.emplace_back(keys[key], std::move(edges[key]));
  nodes_.emplace_back();
  Flatten(root, 0, 0);
  TabulateGrid();
}

void Tiles::Flatten(const Cut& cut, uint32_t node, int depth) {
  if (cut.sides) {
    const auto left = static_cast<uint32_t>(nodes_.size());
    nodes_[node] = {.threshold = Coordinate(binners_[cut.key].BinOfRank(cut.rank), cut.position),
                    .key = cut.key,
                    .left = left};
    nodes_.resize(left + 2);
    Flatten((*cut.sides)[0], left, depth + 1);
    if (cut.parts_files) plan_.cut_depths.push_back(depth);
    Flatten((*cut.sides)[1], left + 1, depth + 1);
  } else {
    nodes_[node] = {.left = node, .cell = cell_count_++};
    depth_ = std::max(depth_, depth);
  }
  if (cut.is_row_group) plan_.row_group_starts.push_back(cell_count_);
  if (cut.is_file)
    plan_.file_starts.push_back(static_cast<uint32_t>(plan_.row_group_starts.size() - 1));
}

void Tiles::TabulateGrid() {
  constexpr size_t kMostCombinations = 1U << 16U;
  size_t combinations = 1;
  for (const Binner& binner : binners_) {
    combinations = std::min(combinations * binner.bin_count(), kMostCombinations + 1);
  }
  const auto cuts_by_position = [](const Node& node) {
    return node.threshold != Node{}.threshold && static_cast<Position>(node.threshold) != 0;
  };
  if (combinations > kMostCombinations || std::ranges::any_of(nodes_, cuts_by_position)) return;

  std::vector<std::vector<uint32_t>> bins(binners_.size(), std::vector<uint32_t>(combinations));
  for (uint32_t combination = 0; combination < combinations; ++combination) {
    uint32_t rest = combination;
    for (size_t key = binners_.size(); key-- > 0; rest /= binners_[key].bin_count()) {
      bins[key][combination] = rest % binners_[key].bin_count();
    }
  }
  grid_.resize(combinations);
  Descend(std::vector<std::span<const uint32_t>>(bins.begin(), bins.end()),
          std::vector<Position>(combinations), grid_);
}

void Tiles::Route(std::span<const std::span<const uint32_t>> bins,
                  std::span<const Position> positions, std::span<uint32_t> cells) const {
  if (grid_.empty()) {
    Descend(bins, positions, cells);
    return;
  }
  std::ranges::copy(bins[0], cells.begin());
  for (size_t key = 1; key < bins.size(); ++key) {
    const uint32_t stride = binners_[key].bin_count();
    for (size_t i = 0; i < cells.size(); ++i) cells[i] = (cells[i] * stride) + bins[key][i];
  }
  for (uint32_t& cell : cells) cell = grid_[cell];
}

void Tiles::Descend(std::span<const std::span<const uint32_t>> bins,
                    std::span<const Position> positions, std::span<uint32_t> cells) const {
  // One level at a time for a block of rows: no branch to mispredict, and the loads overlap.
  constexpr size_t kBlock = 512;
  for (size_t begin = 0; begin < cells.size(); begin += kBlock) {
    const size_t end = std::min(begin + kBlock, cells.size());
    std::fill(&cells[begin], &cells[begin] + (end - begin), 0);
    for (int level = 0; level < depth_; ++level) {
      for (size_t i = begin; i < end; ++i) {
        const Node& node = nodes_[cells[i]];
        cells[i] = node.left + static_cast<uint32_t>(Coordinate(bins[node.key][i], positions[i]) >=
                                                     node.threshold);
      }
    }
    for (size_t i = begin; i < end; ++i) cells[i] = nodes_[cells[i]].cell;
  }
}

}  // namespace laketile
