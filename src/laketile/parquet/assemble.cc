#include <arrow/array.h>
#include <arrow/buffer_builder.h>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/vectorize_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/parquet/assemble_internal.h"
#include "laketile/parquet/plain_internal.h"

namespace laketile {
namespace {

using enum TypeKind;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

// Where a field lies among the levels of any leaf below it.
struct Place {
  /// A slot starts one of its entries if it is defined at least so far, and repeats at most so
  /// deep.
  uint8_t exists = 0;
  uint8_t repeats = 0;
  /// From this level on, the entry is not null.
  uint8_t defined = 0;

  [[nodiscard]] bool Starts(const Levels& levels, size_t slot) const {
    return levels.definitions[slot] >= exists &&
           (levels.repetitions.empty() || levels.repetitions[slot] <= repeats);
  }
};

LAKETILE_VECTORIZED void MarkAtLeast(std::span<const uint8_t> levels, uint8_t least,
                                     uint8_t* marks) {
  const uint8_t* level = levels.data();
  for (size_t i = 0, count = levels.size(); i < count; ++i) marks[i] = level[i] >= least ? 1 : 0;
}

struct Entries {
  size_t count = 0;
  /// One for each, or empty if none is null.
  Buffer<uint8_t> valid;

  Entries(const Levels& levels, const Place& place) : count(levels.rows) {
    if (levels.definitions.empty()) return;
    valid.Resize(levels.definitions.size());
    MarkAtLeast(levels.definitions, place.defined, valid.data());
    // Outside lists, each slot is an entry.
    if (!levels.repetitions.empty()) {
      uint8_t* const marks = valid.data();
      size_t entries = 0;
      for (size_t slot = 0, slots = valid.size(); slot < slots; ++slot) {
        marks[entries] = marks[slot];
        entries += place.Starts(levels, slot) ? 1 : 0;
      }
      count = entries;
    }
    valid.Resize(count);
    if (CountEqual(valid, 0) == 0) valid.Clear();
  }

  // Calls visit(entry, value) for each, with T{} for a null.
  template <class T, class Visitor>
  void Spread(const Buffer<T>& values, Visitor visit) const {
    // In locals, since a visitor's stores might otherwise be to these.
    const T* next = values.data();
    const uint8_t* const marks = valid.data();
    const size_t entries = count;
    if (valid.empty()) {
      for (size_t entry = 0; entry < entries; ++entry) visit(entry, next[entry]);
    } else if (std::is_same_v<T, Text> || values.empty()) {
      for (size_t entry = 0; entry < entries; ++entry)
        visit(entry, marks[entry] != 0 ? *next++ : T{});
    } else if constexpr (std::is_same_v<T, Number>) {
      // With no branch. It may read the buffer's padding.
      for (size_t entry = 0; entry < entries; ++entry) {
        visit(entry, *next & -Number{marks[entry]});
        next += marks[entry];
      }
    }
  }
};

BufferPtr Allocate(size_t bytes) {
  return Unwrap(arrow::AllocateBuffer(static_cast<int64_t>(bytes)));
}

// Of flags that are 0 or 1. A multiplication gathers eight of them.
BufferPtr Bits(std::span<const uint8_t> flags) {
  constexpr uint64_t kGather = 0x0102040810204080;
  BufferPtr bits = Allocate((flags.size() + 7) / 8);
  uint8_t* out = bits->mutable_data();
  const auto pack = [&](size_t first, size_t count) {
    uint64_t eight = 0;
    std::memcpy(&eight, &flags[first], count);
    *out++ = static_cast<uint8_t>((eight * kGather) >> 56U);
  };
  size_t done = 0;
  for (; done + 8 <= flags.size(); done += 8) pack(done, 8);
  if (done < flags.size()) pack(done, flags.size() - done);
  return bits;
}

template <class Stored, class T, class Convert>
BufferPtr Store(const Entries& entries, const Buffer<T>& values, Convert convert) {
  BufferPtr buffer = Allocate(entries.count * sizeof(Stored));
  entries.Spread(values, [&, out = buffer->mutable_data_as<Stored>()](size_t entry, T value) {
    out[entry] = convert(value);
  });
  return buffer;
}

template <class Stored, bool kFlip = false>
BufferPtr Narrow(const Entries& entries, const Buffer<Number>& values) {
  return Store<Stored>(entries, values, [](Number value) {
    const auto stored = static_cast<Stored>(value);
    if constexpr (kFlip) return FlipFloat(stored);
    return stored;
  });
}

arrow::BufferVector ValueBuffers(const Type& type, const Entries& entries,
                                 const Buffer<Number>& values) {
  switch (type.kind) {
    case kBoolean: return {Bits(Narrow<uint8_t>(entries, values)->span_as<uint8_t>())};
    case kByte: return {Narrow<int8_t>(entries, values)};
    case kShort: return {Narrow<int16_t>(entries, values)};
    case kInteger:
    case kDate:
    case kYearMonthInterval: return {Narrow<int32_t>(entries, values)};
    case kFloat: return {Narrow<int32_t, true>(entries, values)};
    case kDouble: return {Narrow<int64_t, true>(entries, values)};
    case kDecimal: return {Narrow<Int128>(entries, values)};
    default: return {Narrow<int64_t>(entries, values)};
  }
}

arrow::BufferVector ValueBuffers(const Type& type, const Entries& entries,
                                 const Buffer<Text>& values) {
  if (type.kind == kDecimal)
    return {Store<Int128>(entries, values,
                          [](Text value) { return value.empty() ? 0 : UnpackWideDecimal(value); })};
  const size_t size =
      CheckedOffset(static_cast<int64_t>(PlainBytes(values) - (values.size() * sizeof(uint32_t))));
  const BufferPtr bytes = Allocate(size + kBufferPadding);
  const BufferPtr offsets = Allocate((entries.count + 1) * sizeof(int32_t));
  char* const start = bytes->mutable_data_as<char>();
  char* next = start;
  auto* ends = offsets->mutable_data_as<int32_t>();
  *ends++ = 0;
  entries.Spread(values, [&](size_t entry, Text text) {
    if (!text.empty()) next = CopyPadded(text, next);
    ends[entry] = static_cast<int32_t>(next - start);
  });
  return {offsets, arrow::SliceBuffer(bytes, 0, static_cast<int64_t>(size))};
}

class Assembler {
 public:
  explicit Assembler(std::span<const AnyColumn> leaves) : leaves_(leaves) {}

  std::shared_ptr<arrow::ArrayData> Build(const Field& field, const Place& place) {
    const Levels& levels =
        std::visit([](const auto& leaf) -> const Levels& { return leaf.levels; }, leaves_.front());
    const Entries entries(levels, place);
    const auto data =
        arrow::ArrayData::Make(ArrowTypeOf(field), static_cast<int64_t>(entries.count),
                               {entries.valid.empty() ? nullptr : Bits(entries.valid)});
    const TypeKind kind = field.type.kind;
    if (kind == kStruct || kind == kVariant) {
      for (const Field& child : (kind == kStruct ? field : VariantParts()).children) {
        data->child_data.push_back(child.type.kind == kVoid
                                       ? arrow::NullArray(data->length).data()
                                       : Build(child, Within(place, kind == kStruct)));
      }
    } else if (kind == kArray || kind == kMap) {
      AddItems(field, levels, place, *data);
    } else {
      const auto buffers = [&](const auto& leaf) {
        return ValueBuffers(field.type, entries, leaf.values);
      };
      std::ranges::move(std::visit(buffers, leaves_.front()), std::back_inserter(data->buffers));
      leaves_ = leaves_.subspan(1);
    }
    return data;
  }

 private:
  static Place Within(Place parent, bool is_optional) {
    parent.defined += is_optional ? 1 : 0;
    return parent;
  }

  void AddItems(const Field& field, const Levels& levels, const Place& place,
                arrow::ArrayData& data) {
    const auto filled = static_cast<uint8_t>(place.defined + 1);
    const Place item{
        .exists = filled, .repeats = static_cast<uint8_t>(place.repeats + 1), .defined = filled};
    auto* offsets = data.buffers.emplace_back(Allocate((data.length + 1) * sizeof(int32_t)))
                        ->mutable_data_as<int32_t>();
    int64_t items = 0;
    for (size_t slot = 0; slot < levels.definitions.size(); ++slot) {
      if (place.Starts(levels, slot)) *offsets++ = static_cast<int32_t>(items);
      items += item.Starts(levels, slot) ? 1 : 0;
    }
    *offsets = CheckedOffset(items);
    if (field.type.kind == kArray)
      return data.child_data.push_back(Build(field.children[0], Within(item, true)));
    const auto keys = Build(field.children[0], item);
    const auto values = Build(field.children[1], Within(item, true));
    data.child_data = {
        arrow::ArrayData::Make(data.type->field(0)->type(), items, {nullptr}, {keys, values})};
  }

  std::span<const AnyColumn> leaves_;
};

}  // namespace

ArrayPtr Assemble(const Field& field, std::span<const AnyColumn> leaves, size_t rows) {
  if (leaves.empty()) return std::make_shared<arrow::NullArray>(rows);
  return arrow::MakeArray(Assembler(leaves).Build(field, {.defined = 1}));
}

}  // namespace laketile
