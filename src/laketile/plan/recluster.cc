#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "laketile/plan/recluster_internal.h"
#include "laketile/plan/sizing_internal.h"

namespace laketile {
namespace {

// How many times narrower a rewrite must make its rows' files, by the geometric mean. This is what
// keeps the rewrites of a row to the logarithm of the table's size.
constexpr double kLeastNarrowing = 1.4;
// The same, by the plain mean, for files that are rewritten anyway and could keep their order.
constexpr double kLeastNarrowingIfDue = 1.2;
// A query must be spared this share of one file, and of what it would read of a table that had
// only the files taken. So a large group needs a large saving, and none is made for a trifle.
constexpr double kPrice = 0.5;

constexpr size_t kNewFiles = std::numeric_limits<size_t>::max();

// A settled file, the new files as they would be if laid out alone, or the sum of several such.
struct Stack {
  KeyBox box;
  int64_t files = 0;
  double bytes = 0;
  /// Those that would not be rewritten otherwise.
  double extra_bytes = 0;
  /// With no file over the target, since to split those is no gain from clustering.
  double bytes_at_target = 0;
  /// Bytes times their file's width, and times its logarithm.
  double scan = 0;
  double log_scan = 0;

  void Add(const Stack& other) {
    box.Enclose(other.box);
    files += other.files;
    bytes += other.bytes;
    extra_bytes += other.extra_bytes;
    bytes_at_target += other.bytes_at_target;
    scan += other.scan;
    log_scan += other.log_scan;
  }

  void SetWidth(double width) {
    scan = bytes * width;
    log_scan = bytes * std::log(width);
  }
};

struct Tile : Stack {
  /// Among the settled files, or kNewFiles.
  size_t index = 0;
  size_t batch = 0;
};

using Tiles = std::vector<const Tile*>;

struct Choice {
  std::vector<Tiles> groups;
  double profit = 0;
};

// The largest share, on any key, of the narrower range that lies within the other.
double Overlap(const KeyBox& one, const KeyBox& other) {
  double most = 0;
  for (size_t key = 0; key < kMaxKeys; ++key) {
    const Range& a = one.ranges[key];
    const Range& b = other.ranges[key];
    const double shared =
        Range{.low = std::max(a.low, b.low), .high = std::min(a.high, b.high)}.width();
    if (shared > 0) most = std::max(most, shared / std::min(a.width(), b.width()));
  }
  return most;
}

class GroupSearch {
 public:
  GroupSearch(const KeySpace& space, const ReclusterRules& rules, Execution& execution)
      : space_(&space),
        rules_(&rules),
        execution_(&execution),
        keys_(static_cast<double>(space.keys())),
        // A lone key narrows twice as fast with each merge, and would have twice as many.
        log_narrowing_(std::log(kLeastNarrowing) * (space.keys() == 1 ? 2 : 1)) {}

  void AddSettled(std::span<const SettledFile> settled) {
    tiles_.reserve(settled.size() + 1);
    tiles_.resize(settled.size());
    execution_->ForEachBatched(settled.size(), [&](size_t i) {
      Tile& tile = tiles_[i] = {StackOf(*settled[i].facts), i, i};
      tile.extra_bytes = settled[i].is_due ? 0 : tile.bytes;
      tile.bytes_at_target = std::min(tile.bytes, static_cast<double>(rules_->target_bytes));
      tile.SetWidth(space_->MeanOf(tile.box.widths()));
    });
    std::unordered_map<std::string_view, size_t> batches;
    for (Tile& tile : tiles_) {
      if (const auto batch = Lookup(*settled[tile.index].facts->file->tags, kBatchTag))
        tile.batch = batches.try_emplace(*batch, tile.index).first->second;
    }
    ForgiveBatches();
  }

  void AddNew(FactsList files) {
    Tile tile{{}, kNewFiles, kNewFiles};
    for (const FileFacts* facts : files) tile.Add(StackOf(*facts));
    tile.bytes_at_target = tile.bytes;
    tile.SetWidth(WidthAfter(tile));
    tiles_.push_back(tile);
  }

  [[nodiscard]] std::vector<Tiles> Find() {
    // Ties go by place and not by age, so that the order of the files is of no account.
    std::vector<std::tuple<float, float, float, const Tile*>> order;
    order.reserve(tiles_.size());
    for (const Tile& tile : tiles_)
      order.emplace_back(static_cast<float>(-tile.scan / tile.bytes), tile.box.ranges[0].low,
                         tile.box.ranges[1].low, &tile);
    std::ranges::sort(order);
    Tiles widest_first(tiles_.size());
    std::ranges::transform(order, widest_first.begin(),
                           [](const auto& each) { return std::get<const Tile*>(each); });
    return Search(std::move(widest_first)).groups;
  }

 private:
  [[nodiscard]] Stack StackOf(const FileFacts& facts) const {
    return {.box = space_->BoxOf(facts.stats),
            .files = 1,
            .bytes = static_cast<double>(std::max<int64_t>(1, facts.live_bytes))};
  }

  [[nodiscard]] double WidthAfter(const Stack& stack) const {
    const int64_t files = FileCountFor(std::llround(stack.bytes_at_target), rules_->target_bytes);
    return space_->MeanOf(space_->WidthsOfTiles(stack.box, static_cast<double>(files)));
  }

  // Files that came out wider than ideal tiles, as on a curve or with awkward keys, would do so
  // again. To hold that against them would have them rewritten for ever.
  void ForgiveBatches() {
    std::unordered_map<size_t, Stack> batches;
    for (const Tile& tile : tiles_) {
      if (tile.batch != tile.index)
        batches.try_emplace(tile.batch, tiles_[tile.batch]).first->second.Add(tile);
    }
    std::vector<double> excess(tiles_.size(), 1);
    for (const auto& [batch, stack] : batches)
      excess[batch] = std::max(1.0, std::exp(stack.log_scan / stack.bytes) / WidthAfter(stack));
    for (Tile& tile : tiles_) {
      if (excess[tile.batch] > 1) tile.SetWidth(tile.scan / tile.bytes / excess[tile.batch]);
    }
  }

  // The best group among all the tiles or, if those are worth more, the best on each side of a cut.
  [[nodiscard]] Choice Search(Tiles tiles) const {
    const auto other_batch = std::ranges::adjacent_find(tiles, std::not_equal_to(), &Tile::batch);
    if (other_batch == tiles.end() || !MayPay(tiles)) return {};
    Choice whole = BestOfWidest(tiles, other_batch - tiles.begin() + 2);
    if (Choice due = OfDueTiles(tiles); due.profit > whole.profit) whole = std::move(due);
    std::array<Tiles, 2> sides = Cut(std::move(tiles));
    std::array<Choice, 2> choices;
    execution_->ForEach(2, [&](size_t side) { choices[side] = Search(std::move(sides[side])); });
    Choice apart;
    for (Choice& choice : choices) {
      apart.profit += choice.profit;
      std::ranges::move(choice.groups, std::back_inserter(apart.groups));
    }
    return std::move(whole.profit >= apart.profit ? whole : apart);
  }

  // No part of the tiles can spare a query more than it reads of them all.
  [[nodiscard]] bool MayPay(const Tiles& tiles) const {
    double scan = 0;
    return std::ranges::any_of(tiles, [&](const Tile* tile) {
      scan += tile->scan;
      return tile->extra_bytes == 0 || scan > kPrice * static_cast<double>(rules_->target_bytes);
    });
  }

  // The bytes that a query is spared, less the price.
  [[nodiscard]] double ProfitOf(const Stack& group) const {
    const auto target = static_cast<double>(rules_->target_bytes);
    if (group.scan <= kPrice * target) return 0;
    const double price =
        kPrice * target * (1 + std::pow(group.extra_bytes / target, 1 - (1 / keys_)));
    if (group.scan <= price) return 0;
    const double width = WidthAfter(group);
    const double narrowing = group.log_scan - (group.bytes * std::log(width));
    return narrowing > group.extra_bytes * log_narrowing_
               ? group.scan - (group.bytes * width) - price
               : 0;
  }

  // Tries the first few tiles, at least `least` of them, and then ever more.
  [[nodiscard]] Choice BestOfWidest(const Tiles& tiles, size_t least) const {
    Stack group;
    double best_profit = 0;
    size_t best_count = 0;
    for (size_t count = 1, next = least; count <= tiles.size(); ++count) {
      group.Add(*tiles[count - 1]);
      if (group.bytes > static_cast<double>(rules_->most_group_bytes)) break;
      if (group.files < rules_->least_offending_files || (count < next && count < tiles.size()))
        continue;
      next = count + (count / 32);
      if (const double profit = ProfitOf(group); profit > best_profit) {
        best_profit = profit;
        best_count = count;
      }
    }
    Tiles best(tiles.begin(), tiles.begin() + static_cast<ptrdiff_t>(best_count));
    if (!HasEnoughOffenders(best)) return {};
    return {.groups = {std::move(best)}, .profit = best_profit};
  }

  // These cost nothing, and so need neither a price nor offenders.
  [[nodiscard]] Choice OfDueTiles(const Tiles& tiles) const {
    Tiles due;
    Stack group;
    for (const Tile* tile : tiles) {
      if (tile->extra_bytes == 0) group.Add(*due.emplace_back(tile));
    }
    if (due.size() < 2 || group.bytes > static_cast<double>(rules_->most_group_bytes)) return {};
    const double scan_after = group.bytes * WidthAfter(group);
    if (group.scan < kLeastNarrowingIfDue * scan_after) return {};
    return {.groups = {std::move(due)}, .profit = group.scan - scan_after};
  }

  [[nodiscard]] bool HasEnoughOffenders(const Tiles& tiles) const {
    constexpr size_t kMostCompared = 1024;
    int64_t offenders = 0;
    for (size_t i = 0; i < tiles.size() && offenders < rules_->least_offending_files; ++i) {
      for (size_t step = 1; step < std::min(tiles.size(), kMostCompared); ++step) {
        if (Overlap(tiles[i]->box, tiles[(i + step) % tiles.size()]->box) > rules_->least_overlap) {
          offenders += tiles[i]->files;
          break;
        }
      }
    }
    return offenders >= rules_->least_offending_files;
  }

  // Halves the tiles on the key where the fewest lie across the cut, and leaves those out.
  [[nodiscard]] std::array<Tiles, 2> Cut(Tiles tiles) const {
    std::array<Tiles, 2> best;
    std::vector<float> lows(tiles.size());
    for (size_t key = 0; key < space_->keys(); ++key) {
      std::ranges::transform(tiles, lows.begin(),
                             [&](const Tile* tile) { return tile->box.ranges[key].low; });
      const auto middle = lows.begin() + (std::ssize(lows) / 2);
      std::ranges::nth_element(lows, middle);
      std::array<Tiles, 2> sides;
      for (const Tile* tile : tiles) {
        const Range& range = tile->box.ranges[key];
        if (range.low >= *middle || range.high <= *middle)
          sides[range.low >= *middle ? 1 : 0].push_back(tile);
      }
      if (!sides[0].empty() && sides[0].size() + sides[1].size() > best[0].size() + best[1].size())
        best = std::move(sides);
    }
    return best;
  }

  const KeySpace* space_;
  const ReclusterRules* rules_;
  Execution* execution_;
  double keys_;
  double log_narrowing_;
  std::vector<Tile> tiles_;
};

}  // namespace

std::vector<ReclusterGroup> FindReclusterGroups(const KeySpace& space,
                                                std::span<const SettledFile> settled,
                                                FactsList new_files, const ReclusterRules& rules,
                                                Execution& execution) {
  GroupSearch search(space, rules, execution);
  search.AddSettled(settled);
  // Without bounds, nothing tells where their rows would go.
  if (!new_files.empty() && std::ranges::all_of(new_files, &FileFacts::CanSkipByAll))
    search.AddNew(new_files);
  std::vector<ReclusterGroup> groups;
  for (const Tiles& tiles : search.Find()) {
    ReclusterGroup& group = groups.emplace_back();
    for (const Tile* tile : tiles) group.files.push_back(tile->index);
    group.takes_new_files = std::erase(group.files, kNewFiles) > 0;
    std::ranges::sort(group.files);
  }
  return groups;
}

}  // namespace laketile
