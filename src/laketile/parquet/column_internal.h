#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include <algorithm>
#include "laketile/base/row_mask_internal.h"
#include "laketile/parquet/dictionary_internal.h"
#include "laketile/parquet/output_schema_internal.h"
#include "laketile/parquet/stored_page_internal.h"

namespace laketile {

/// A place between two rows of a leaf, counted three ways. A row has one slot or, in a list or a
/// map, several; a slot that is not null has a value.
struct Offset {
  size_t row = 0;
  size_t slot = 0;
  size_t value = 0;
};

/// Parquet's levels, one of each kind for a slot.
struct LevelView {
  /// Empty if every row is one value.
  std::span<const uint8_t> definitions;
  /// Empty outside lists and maps.
  std::span<const uint8_t> repetitions;

  [[nodiscard]] Offset Advance(const Leaf& leaf, Offset from, size_t rows) const;
};

[[nodiscard]] size_t CountEqual(std::span<const uint8_t> levels, uint8_t level);

struct Levels {
  size_t rows = 0;
  Buffer<uint8_t> definitions;
  Buffer<uint8_t> repetitions;

  [[nodiscard]] LevelView View() const {
    return {.definitions = definitions, .repetitions = repetitions};
  }
  /// Appends the rows of `source` between two offsets.
  void Append(const Leaf& leaf, LevelView source, Offset from, Offset to);
};

/// Keeps alive the Buffers that Text points into.
using TextOwners = std::vector<std::shared_ptr<const void>>;

/// Some rows of one leaf.
template <class T>
struct Column {
  Levels levels;
  /// If set, `codes` stands in for `values`.
  const Dictionary<T>* dictionary = nullptr;
  Buffer<uint32_t> codes;
  Buffer<T> values;
  TextOwners owners;
  /// In the order of their values.
  std::vector<StoredPage> stored_pages;

  [[nodiscard]] size_t value_count() const { return values.empty() ? codes.size() : values.size(); }

  /// The place after its last row.
  [[nodiscard]] Offset End() const {
    return {.row = levels.rows,
            .slot = std::max(levels.rows, levels.repetitions.size()),
            .value = value_count()};
  }

  /// Replaces codes with values.
  void Decode() {
    if (dictionary == nullptr) return;
    values.Reserve(codes.capacity());
    std::exchange(dictionary, nullptr)->Decode(codes, values.Extend(codes.size()));
    codes = {};
  }
};

using AnyColumn = std::variant<Column<Number>, Column<Text>>;

/// The column with its rows in the given order, which names each of them once.
template <class T>
[[nodiscard]] Column<T> Reorder(const Leaf& leaf, const Column<T>& column,
                                std::span<const uint32_t> order);

/// Drops those of the rows from `from` on that are deleted. The first of them is at `position`.
template <class T>
void DropDeleted(const Leaf& leaf, Offset from, const RowMask& deleted, size_t position,
                 Column<T>& column);

/// For a leaf in a list or a map: one text for each row, which sort as the rows' sequences of
/// values do.
template <class T>
[[nodiscard]] Column<Text> SequenceKeys(const Leaf& leaf, const Column<T>& column);

/// The order that sorts each of the consecutive runs of `run_rows` rows, nulls first.
template <class T>
[[nodiscard]] Buffer<uint32_t> SortRuns(const Leaf& leaf, Column<T> column,
                                        std::span<const size_t> run_rows);

}  // namespace laketile
