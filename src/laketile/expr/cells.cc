#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/buffer_builder.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/text_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/expr/cells_internal.h"

namespace laketile {
namespace {

using enum TypeKind;

template <class Stored>
Stored Load(const arrow::ArrayData& data, int64_t row) {
  Stored value;
  std::memcpy(&value, data.buffers[1]->data() + ((data.offset + row) * sizeof(Stored)),
              sizeof(Stored));
  return value;
}

// Collects the values of one array, of either layout.
class CellSink {
 public:
  CellSink(const Type& type, int64_t rows) : type_(type), arrow_type_(ArrowTypeOf(type)) {
    Check(valid_.Reserve(rows));
    if (type.kind == kBoolean) {
      Check(flags_.Reserve(rows));
    } else if (HoldsBytes(type)) {
      Check(offsets_.Reserve(rows + 1));
      offsets_.UnsafeAppend(0);
    } else {
      width_ = arrow_type_->byte_width();
      Check(bytes_.Reserve(rows * width_));
    }
  }

  void Append(bool is_valid, const Cell& cell) {
    valid_.UnsafeAppend(is_valid);
    if (type_.kind == kBoolean) return flags_.UnsafeAppend(cell.whole != 0);
    if (type_.kind == kDouble) return bytes_.UnsafeAppend(&cell.real, sizeof(double));
    if (type_.kind == kFloat) {
      const auto narrow = static_cast<float>(cell.real);
      return bytes_.UnsafeAppend(&narrow, sizeof(narrow));
    }
    // The low bytes come first.
    if (width_ > 0) return bytes_.UnsafeAppend(&cell.whole, width_);
    Check(bytes_.Append(cell.text));
    offsets_.UnsafeAppend(CheckedOffset(bytes_.length()));
  }

  ArrayPtr Finish() {
    const int64_t rows = valid_.length();
    const int64_t nulls = valid_.false_count();
    arrow::BufferVector buffers = {Unwrap(valid_.Finish())};
    if (HoldsBytes(type_)) buffers.push_back(Unwrap(offsets_.Finish()));
    buffers.push_back(Unwrap(type_.kind == kBoolean ? flags_.Finish() : bytes_.Finish()));
    return arrow::MakeArray(arrow::ArrayData::Make(arrow_type_, rows, std::move(buffers), nulls));
  }

 private:
  Type type_;
  std::shared_ptr<arrow::DataType> arrow_type_;
  int width_ = 0;
  arrow::TypedBufferBuilder<bool> valid_;
  arrow::TypedBufferBuilder<bool> flags_;
  arrow::TypedBufferBuilder<int32_t> offsets_;
  arrow::BufferBuilder bytes_;
};

std::string FormatTime(const Type& type, Number time) {
  std::optional<std::string> text =
      FormatValue({.kind = type.kind == kDate ? kDate : kTimestampNtz}, time);
  if (!text) throw Error(ErrorCode::kInvalidData, "a time lies outside the years 1 to 9999");
  if (type.kind == kDate) return *text;
  text->replace(text->find('T'), 1, " ").erase(text->find_last_not_of('0') + 1);
  if (text->ends_with('.')) text->pop_back();
  return *text;
}

}  // namespace

Cell Cells::operator[](int64_t row) const {
  const arrow::ArrayData& data = *array->data();
  switch (type.kind) {
    case kBoolean:
      return {.whole = static_cast<const arrow::BooleanArray&>(*array).Value(row) ? 1 : 0};
    case kByte: return {.whole = Load<int8_t>(data, row)};  // NOLINT(*-signed-char-misuse)
    case kShort: return {.whole = Load<int16_t>(data, row)};
    case kInteger:
    case kDate:
    case kYearMonthInterval: return {.whole = Load<int32_t>(data, row)};
    case kFloat: return {.real = Load<float>(data, row)};
    case kDouble: return {.real = Load<double>(data, row)};
    case kDecimal: return {.whole = Load<Int128>(data, row)};
    case kString:
    case kBinary: return {.text = static_cast<const arrow::BinaryArray&>(*array).GetView(row)};
    default: return {.whole = Load<int64_t>(data, row)};
  }
}

std::optional<Value> Cells::ValueAt(int64_t row) const {
  if (array->IsNull(row)) return std::nullopt;
  const Cell cell = (*this)[row];
  if (HoldsBytes(type)) return std::string(cell.text);
  if (IsText(type)) return std::string(PackWideDecimal(cell.whole).data(), kWideDecimalBytes);
  return IsFloating(type) ? FloatingToNumber(type, cell.real) : static_cast<Number>(cell.whole);
}

ArrayPtr MapCells(std::span<const Cells> inputs, const Type& result, const CellFunction& function) {
  const int64_t rows = inputs.front().array->length();
  const bool has_nulls =
      std::ranges::any_of(inputs, [](const Cells& input) { return input.array->null_count() > 0; });
  CellSink sink(result, rows);
  std::vector<Cell> cells(inputs.size());
  std::string scratch;
  for (int64_t row = 0; row < rows; ++row) {
    if (has_nulls &&
        std::ranges::any_of(inputs, [&](const Cells& input) { return input.array->IsNull(row); })) {
      sink.Append(false, {});
      continue;
    }
    for (size_t i = 0; i < inputs.size(); ++i) cells[i] = inputs[i][row];
    sink.Append(true, function(cells, scratch));
  }
  return sink.Finish();
}

std::string FormatCell(const Type& type, const Cell& cell) {
  if (type.kind == kBoolean) return cell.whole != 0 ? "true" : "false";
  if (HoldsBytes(type)) return std::string(cell.text);
  if (IsFloating(type)) return FormatFloating(type, cell.real);
  if (IsTime(type)) return FormatTime(type, static_cast<Number>(cell.whole));
  return FormatDecimal(cell.whole, type.scale);
}

std::string ShowCell(const Type& type, const Cell& cell) {
  constexpr size_t kShown = 60;
  if (!HoldsBytes(type)) return FormatCell(type, cell);
  if (!IsValidUtf8(cell.text)) return fmt::format("{} bytes that are not UTF-8", cell.text.size());
  const size_t shown = PrefixBytes(cell.text, kShown);
  return fmt::format("'{}{}'", cell.text.substr(0, shown), shown < cell.text.size() ? "..." : "");
}

}  // namespace laketile
