#include <arrow/array.h>
#include <arrow/scalar.h>

#include <bit>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/expr/row_index_internal.h"

namespace laketile {
namespace {

template <class Bits>
void Mix(const arrow::Array& column, Buffer<uint64_t>& hashes, Bits bits_at) {
  const auto mix = [](uint64_t& hash, uint64_t bits) {
    hash = (hash ^ bits) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 32U;
  };
  const int64_t rows = column.length();
  uint64_t* hash = hashes.data();
  if (column.null_count() == 0) {
    for (int64_t row = 0; row < rows; ++row) mix(hash[row], bits_at(row));
  } else {
    for (int64_t row = 0; row < rows; ++row)
      mix(hash[row], column.IsValid(row) ? bits_at(row) : ~0U);
  }
}

template <class Word>
void MixWords(const arrow::Array& column, Buffer<uint64_t>& hashes) {
  Mix(column, hashes,
      [words = column.data()->GetValues<Word>(1)](int64_t row) { return words[row]; });
}

template <class Texts>
void MixTexts(const arrow::Array& column, Buffer<uint64_t>& hashes) {
  Mix(column, hashes, [&texts = dynamic_cast<const Texts&>(column)](int64_t row) {
    return std::hash<std::string_view>()(texts.GetView(row));
  });
}

// Most lookups find nothing, and are quickest if their bucket is empty.
unsigned BucketBits(size_t rows) {
  constexpr unsigned kCachedBits = 20;
  const auto least = static_cast<unsigned>(std::bit_width(rows)) + 1;
  return std::max(least, std::min(least + 3, kCachedBits));
}

}  // namespace

ArrayPtr Normalized(const ArrayPtr& values) {
  if (!arrow::is_floating(values->type_id())) return values;
  const auto of_its_type = [&](double value) {
    return Unwrap(arrow::MakeScalar(values->type(), value));
  };
  return Compute("if_else", {Compute("is_nan", {values}),
                             of_its_type(std::numeric_limits<double>::quiet_NaN()),
                             Compute("add", {values, of_its_type(0)})})
      .make_array();
}

Buffer<uint64_t> HashRows(std::span<const ArrayPtr> columns, int64_t rows) {
  Buffer<uint64_t> hashes(rows, 0);
  for (const ArrayPtr& given : columns) {
    const ArrayPtr column = Normalized(given);
    switch (column->type()->bit_width()) {
      case 1:
        Mix(*column, hashes,
            [&flags = dynamic_cast<const arrow::BooleanArray&>(*column)](int64_t row) {
              return flags.Value(row) ? 1U : 0U;
            });
        break;
      case 8: MixWords<uint8_t>(*column, hashes); break;
      case 16: MixWords<uint16_t>(*column, hashes); break;
      case 32: MixWords<uint32_t>(*column, hashes); break;
      case 64: MixWords<uint64_t>(*column, hashes); break;
      case 128: MixTexts<arrow::FixedSizeBinaryArray>(*column, hashes); break;
      default: MixTexts<arrow::BinaryArray>(*column, hashes);
    }
  }
  return hashes;
}

RowIndex::RowIndex(Buffer<uint64_t> hashes)
    : hashes_(std::move(hashes)),
      shift_(64 - BucketBits(hashes_.size())),
      latest_(size_t{1} << (64 - shift_), kNone),
      earlier_(hashes_.size()) {}

}  // namespace laketile
