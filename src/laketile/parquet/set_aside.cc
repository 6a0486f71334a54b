#include "laketile/parquet/set_aside_internal.h"

namespace laketile {
namespace {

size_t TextBytes(const Buffer<Number>& /*values*/) { return 0; }

size_t TextBytes(const Buffer<Text>& values) {
  size_t bytes = 0;
  for (const Text text : values) bytes += text.size();
  return bytes;
}

}  // namespace

template <class T>
void SetAsideRows::Collect(const Leaf& leaf, const Column<T>& column, Offset from, size_t position,
                           Column<T>& kept) {
  const LevelView levels = column.levels.View();
  std::vector<std::pair<Offset, Offset>> runs;
  Buffer<T> values;
  Offset at = from;
  others_.ForEachLiveRun(
      position, position + column.levels.rows - from.row, [&](size_t first, size_t rows) {
        const Offset begin = levels.Advance(leaf, at, from.row + first - position - at.row);
        at = runs.emplace_back(begin, levels.Advance(leaf, begin, rows)).second;
        if (column.dictionary == nullptr)
          return values.Append(column.values.Slice(begin.value, at.value));
        column.dictionary->Decode(column.codes.Slice(begin.value, at.value),
                                  values.Extend(at.value - begin.value));
      });
  const size_t text_bytes = TextBytes(values);
  // Buffers that grow take up to twice what they hold.
  size_t bytes = sizeof(AnyColumn) + text_bytes + (2 * sizeof(T) * values.size());
  for (const auto& [begin, end] : runs) bytes += 4 * (end.slot - begin.slot);
  if (!budget_->TryReserve(static_cast<int64_t>(bytes))) return;
  if constexpr (std::is_same_v<T, Text>) {
    const auto copies = std::make_shared<Buffer<char>>(text_bytes);
    char* out = copies->data();
    for (Text& text : values) text = {std::exchange(out, CopyPadded(text, out)), text.size()};
    kept.owners.push_back(copies);
  }
  kept.values.Append(values);
  for (const auto& [begin, end] : runs) kept.levels.Append(leaf, levels, begin, end);
}

template void SetAsideRows::Collect(const Leaf&, const Column<Number>&, Offset, size_t,
                                    Column<Number>&);
template void SetAsideRows::Collect(const Leaf&, const Column<Text>&, Offset, size_t,
                                    Column<Text>&);

void SetAsideRows::Put(int64_t position, size_t leaf, AnyColumn kept) {
  const std::scoped_lock lock(mutex_);
  columns_.insert_or_assign({position, leaf}, std::move(kept));
}

std::optional<AnyColumn> SetAsideRows::Take(int64_t position, size_t leaf, size_t rows) {
  if (!is_closed_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  const auto found = columns_.extract({position, leaf});
  if (!found ||
      std::visit([](const auto& kept) { return kept.levels.rows; }, found.mapped()) != rows)
    return std::nullopt;
  return std::move(found.mapped());
}

}  // namespace laketile
