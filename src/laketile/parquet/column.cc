#include <algorithm>
#include <bit>

#include "laketile/base/sort_internal.h"
#include "laketile/base/vectorize_internal.h"
#include "laketile/parquet/column_internal.h"

namespace laketile {
namespace {

// Rows whose sequences agree this far count as equal.
constexpr size_t kSequenceKeyBytes = 128;

template <class T>
Buffer<T> Gathered(const Buffer<T>& source, std::span<const uint32_t> order) {
  Buffer<T> result(order.size());
  Gather(source.data(), order, result.data());
  return result;
}

// The slots of the rows in `order`.
Buffer<uint32_t> SlotOrder(const Levels& levels, std::span<const uint32_t> order) {
  const auto slots = static_cast<uint32_t>(levels.repetitions.size());
  Buffer<uint32_t> starts(levels.rows + 1);
  size_t row = 0;
  for (uint32_t slot = 0; slot < slots; ++slot) {
    starts[row] = slot;
    row += levels.repetitions[slot] == 0 ? 1 : 0;
  }
  starts[levels.rows] = slots;
  Buffer<uint32_t> slot_order(slots);
  uint32_t* out = slot_order.data();
  for (const uint32_t source : order) {
    // Most lists are short, and writing a fixed number spares the branch on their length.
    constexpr uint32_t kStep = 8;
    const uint32_t first = starts[source];
    const uint32_t count = starts[source + 1] - first;
    for (uint32_t done = 0; done < count; done += kStep) {
      for (uint32_t i = 0; i < kStep; ++i) out[done + i] = first + done + i;
    }
    out += count;
  }
  return slot_order;
}

// Fills `reordered`, and returns the new order of the values.
Buffer<uint32_t> ReorderLevels(const Leaf& leaf, const Levels& levels,
                               std::span<const uint32_t> order, Levels& reordered) {
  Buffer<uint32_t> slot_order;
  if (!levels.repetitions.empty()) {
    slot_order = SlotOrder(levels, order);
    order = slot_order;
    reordered.repetitions = Gathered(levels.repetitions, order);
  }
  const uint8_t defined = leaf.max_definition;
  Buffer<uint32_t> value_of_slot(order.size());
  uint32_t values = 0;
  for (size_t slot = 0; slot < order.size(); ++slot) {
    value_of_slot[slot] = values;
    values += levels.definitions[slot] == defined ? 1 : 0;
  }
  reordered.definitions = Gathered(levels.definitions, order);
  Buffer<uint32_t> value_order(values);
  uint32_t* out = value_order.data();
  for (size_t slot = 0; slot < order.size(); ++slot) {
    *out = value_of_slot[order[slot]];
    out += reordered.definitions[slot] == defined ? 1 : 0;
  }
  return value_order;
}

// Closes the gaps between runs of a buffer, which must be given in order.
template <class T>
class Packer {
 public:
  Packer(Buffer<T>& buffer, size_t first) : buffer_(&buffer), end_(first) {}

  void Keep(size_t begin, size_t end) {
    constexpr size_t kStep = kBufferPadding / sizeof(T);
    T* data = buffer_->data();
    // Most runs are short, and once the gap is wide enough steps of a fixed size overwrite only the
    // gap.
    if (begin - end_ >= kStep) {
      for (size_t done = 0; done < end - begin; done += kStep)
        std::memcpy(data + end_ + done, data + begin + done, kBufferPadding);
    } else {
      std::memmove(data + end_, data + begin, (end - begin) * sizeof(T));
    }
    end_ += end - begin;
  }

  void Finish() { buffer_->Resize(end_); }

 private:
  Buffer<T>* buffer_;
  size_t end_;
};

// `Value` is a code, a Number or Text.
template <class Value>
void DropDeletedFrom(const Leaf& leaf, Offset from, const RowMask& deleted, size_t position,
                     Levels& levels, Buffer<Value>& values) {
  const size_t end = position + levels.rows - from.row;
  const LevelView view = levels.View();
  Packer definitions(levels.definitions, from.slot);
  Packer repetitions(levels.repetitions, from.slot);
  Packer kept(values, from.value);
  Offset at = from;
  const auto advance_to = [&](size_t next) {
    const size_t rows = from.row + next - position - at.row;
    at = view.definitions.empty() ? Offset{.row = at.row + rows, .value = at.value + rows}
                                  : view.Advance(leaf, at, rows);
    return at;
  };
  deleted.ForEachLiveRun(position, end, [&](size_t first, size_t rows) {
    const Offset begin = advance_to(first);
    const Offset to = advance_to(first + rows);
    if (!view.definitions.empty()) definitions.Keep(begin.slot, to.slot);
    if (!view.repetitions.empty()) repetitions.Keep(begin.slot, to.slot);
    kept.Keep(begin.value, to.value);
  });
  if (!view.definitions.empty()) definitions.Finish();
  if (!view.repetitions.empty()) repetitions.Finish();
  kept.Finish();
  levels.rows = from.row + deleted.CountLive(position, end);
}

void AppendSortable(Number number, Buffer<char>& key) {
  const uint64_t bytes = std::byteswap(static_cast<uint64_t>(number) ^ (uint64_t{1} << 63U));
  std::memcpy(key.Extend(sizeof(bytes)), &bytes, sizeof(bytes));
}

void AppendSortable(Text text, Buffer<char>& key) {
  key.Append(text.substr(0, kSequenceKeyBytes));
  *key.Extend(1) = 0;
}

}  // namespace

LAKETILE_VECTORIZED size_t CountEqual(std::span<const uint8_t> levels, uint8_t level) {
  uint32_t count = 0;
  for (const uint8_t other : levels) count += other == level ? 1 : 0;
  return count;
}

Offset LevelView::Advance(const Leaf& leaf, Offset from, size_t rows) const {
  size_t end = from.slot + rows;
  if (!repetitions.empty() && rows > 0) {
    // Each row has at least one slot, so skipping as many slots as rows are left never overshoots.
    for (size_t left = rows - CountEqual(repetitions.subspan(from.slot, rows), 0); left > 0;) {
      const size_t started = CountEqual(repetitions.subspan(end, left), 0);
      end += left;
      left -= started;
    }
    while (end < repetitions.size() && repetitions[end] != 0) ++end;
  }
  const size_t values =
      definitions.empty()
          ? rows
          : CountEqual(definitions.subspan(from.slot, end - from.slot), leaf.max_definition);
  return {.row = from.row + rows, .slot = end, .value = from.value + values};
}

void Levels::Append(const Leaf& leaf, LevelView source, Offset from, Offset to) {
  const size_t slots = to.slot - from.slot;
  const auto append_defined = [&](size_t count) {
    std::fill_n(definitions.Extend(count), count, leaf.max_definition);
  };
  if (leaf.max_repetition > 0) {
    repetitions.Append(source.repetitions.subspan(from.slot, slots));
    definitions.Append(source.definitions.subspan(from.slot, slots));
  } else if (to.value - from.value < slots) {
    if (definitions.empty()) append_defined(rows);
    definitions.Append(source.definitions.subspan(from.slot, slots));
  } else if (!definitions.empty()) {
    append_defined(slots);
  }
  rows += to.row - from.row;
}

template <class T>
Column<T> Reorder(const Leaf& leaf, const Column<T>& column, std::span<const uint32_t> order) {
  Column<T> reordered{.levels = {.rows = column.levels.rows},
                      .dictionary = column.dictionary,
                      .owners = column.owners};
  Buffer<uint32_t> value_order;
  if (!column.levels.definitions.empty()) {
    value_order = ReorderLevels(leaf, column.levels, order, reordered.levels);
    order = value_order;
  }
  if (column.values.empty()) {
    reordered.codes = Gathered(column.codes, order);
  } else {
    reordered.values = Gathered(column.values, order);
  }
  return reordered;
}

template <class T>
void DropDeleted(const Leaf& leaf, Offset from, const RowMask& deleted, size_t position,
                 Column<T>& column) {
  if (column.dictionary != nullptr) {
    DropDeletedFrom(leaf, from, deleted, position, column.levels, column.codes);
  } else {
    DropDeletedFrom(leaf, from, deleted, position, column.levels, column.values);
  }
}

template <class T>
Column<Text> SequenceKeys(const Leaf& leaf, const Column<T>& column) {
  Buffer<T> decoded;
  if (column.dictionary != nullptr)
    column.dictionary->Decode(column.codes, decoded.Extend(column.codes.size()));
  const T* value = column.dictionary != nullptr ? decoded.data() : column.values.data();
  const auto bytes = std::make_shared<Buffer<char>>();
  std::vector<size_t> starts;
  for (size_t slot = 0; slot < column.levels.repetitions.size(); ++slot) {
    if (column.levels.repetitions[slot] == 0) starts.push_back(bytes->size());
    // The level puts null before empty, and both before any value.
    const uint8_t level = column.levels.definitions[slot];
    if (bytes->size() - starts.back() < kSequenceKeyBytes) {
      *bytes->Extend(1) = static_cast<char>(level);
      if (level == leaf.max_definition) AppendSortable(*value, *bytes);
    }
    if (level == leaf.max_definition) ++value;
  }
  starts.push_back(bytes->size());
  Column<Text> keys{.levels = {.rows = column.levels.rows}, .owners = {bytes}};
  for (size_t row = 0; row < column.levels.rows; ++row)
    *keys.values.Extend(1) = {&(*bytes)[starts[row]], starts[row + 1] - starts[row]};
  return keys;
}

template <class T>
Buffer<uint32_t> SortRuns(const Leaf& leaf, Column<T> column, std::span<const size_t> run_rows) {
  if (!column.levels.repetitions.empty())
    return SortRuns(leaf, SequenceKeys(leaf, column), run_rows);
  Buffer<Number> ranks;
  if (column.dictionary != nullptr) {
    const std::span<const uint32_t> sorted = column.dictionary->SortedCodes();
    Buffer<Number> rank_of_code(sorted.size());
    for (uint32_t rank = 0; rank < sorted.size(); ++rank) rank_of_code[sorted[rank]] = rank;
    ranks = Gathered(rank_of_code, column.codes);
  }
  const LevelView levels = column.levels.View();
  Buffer<uint32_t> order;
  order.Reserve(column.levels.rows);
  Offset from;
  for (const size_t rows : run_rows) {
    const Offset to = levels.Advance(leaf, from, rows);
    Buffer<uint32_t> rows_with_values;
    for (auto row = static_cast<uint32_t>(from.row); row < to.row; ++row) {
      const bool is_null =
          !levels.definitions.empty() && levels.definitions[row] != leaf.max_definition;
      *(is_null ? order : rows_with_values).Extend(1) = row;
    }
    const Buffer<uint32_t> sorted = column.dictionary != nullptr
                                        ? SortedOrder(ranks.Slice(from.value, to.value))
                                        : SortedOrder(column.values.Slice(from.value, to.value));
    Gather(rows_with_values.data(), sorted, order.Extend(sorted.size()));
    from = to;
  }
  return order;
}

template Column<Number> Reorder(const Leaf&, const Column<Number>&, std::span<const uint32_t>);
template Column<Text> Reorder(const Leaf&, const Column<Text>&, std::span<const uint32_t>);
template void DropDeleted(const Leaf&, Offset, const RowMask&, size_t, Column<Number>&);
template void DropDeleted(const Leaf&, Offset, const RowMask&, size_t, Column<Text>&);
template Column<Text> SequenceKeys(const Leaf&, const Column<Number>&);
template Column<Text> SequenceKeys(const Leaf&, const Column<Text>&);
template Buffer<uint32_t> SortRuns(const Leaf&, Column<Number>, std::span<const size_t>);
template Buffer<uint32_t> SortRuns(const Leaf&, Column<Text>, std::span<const size_t>);

}  // namespace laketile
