#include <fmt/format.h>
#include <parquet/encoding.h>

#include <algorithm>
#include <bit>

#include "laketile/base/error.h"
#include "laketile/parquet/value_decoder_internal.h"

namespace laketile {
namespace {

using Physical = parquet::Type;
using TimeUnit = parquet::LogicalType::TimeUnit;

TimeUnit::unit UnitOf(const parquet::ColumnDescriptor& column) {
  const auto* timestamp =
      dynamic_cast<const parquet::TimestampLogicalType*>(column.logical_type().get());
  return timestamp != nullptr ? timestamp->time_unit() : TimeUnit::UNKNOWN;
}

bool IsSignedInteger(const parquet::ColumnDescriptor& column, int most_bits) {
  const int bits = column.physical_type() == Physical::INT32 ? 32 : 64;
  if ((bits == 64 && column.physical_type() != Physical::INT64) || bits > most_bits) return false;
  const auto* integer = dynamic_cast<const parquet::IntLogicalType*>(column.logical_type().get());
  if (integer == nullptr) return column.logical_type()->is_none();
  return integer->is_signed() || integer->bit_width() < 32;
}

[[noreturn]] void ThrowOutOfRange(const Type& type) {
  throw Error(ErrorCode::kCorruptData,
              fmt::format("a value does not fit the type {}", TypeName(type)));
}

Number Int96ToMicros(const parquet::Int96& stamp) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  int64_t nanos = 0;
  std::memcpy(&nanos, stamp.value.data(), sizeof(nanos));
  // Wraps as Spark's own arithmetic does, so that the furthest timestamps come back as written.
  const Int128 days = static_cast<int32_t>(stamp.value[2]) - kJulianDayOf1970;
  return static_cast<Number>((days * kMicrosPerDay) + (nanos / 1000));
}

template <class Stored, class T>
class TypedDecoder final : public ValueDecoder<T> {
  using Raw = Stored::c_type;
  static constexpr bool kStoresBytes =
      std::is_same_v<Raw, parquet::ByteArray> || std::is_same_v<Raw, parquet::FLBA> ||
      (std::is_same_v<Raw, parquet::Int96> && std::is_same_v<T, Text>);

 public:
  TypedDecoder(const parquet::ColumnDescriptor& column, const Type& type, Calendar calendar)
      : column_(&column),
        type_(type),
        calendar_(calendar),
        added_digits_(type.scale -
                      (column.logical_type()->is_decimal() ? column.type_scale() : 0)) {}

  void Start(parquet::Encoding::type encoding, int slots, std::span<const uint8_t> bytes) override {
    if (!decoder_ || encoding != encoding_)
      decoder_ = parquet::MakeTypedDecoder<Stored>(encoding, column_);
    encoding_ = encoding;
    decoder_->SetData(slots, bytes.data(), static_cast<int>(bytes.size()));
  }

  void Decode(std::span<T> values, std::shared_ptr<const void> page, TextOwners& owners) override {
    const bool stays_in_page = page && std::is_same_v<T, Text> &&
                               std::is_same_v<Raw, parquet::ByteArray> &&
                               encoding_ == parquet::Encoding::PLAIN && HoldsBytes(type_);
    if (stays_in_page) owners.push_back(std::move(page));
    // In steps that stay in the cache between decoding and converting.
    constexpr size_t kStep = 4096;
    for (size_t done = 0; done < values.size(); done += kStep) {
      const std::span<T> step = values.subspan(done, std::min(kStep, values.size() - done));
      raw_.Resize(step.size());
      if (decoder_->Decode(raw_.data(), static_cast<int>(step.size())) != std::ssize(step)) {
        throw Error(ErrorCode::kCorruptData, "a page has fewer values than its header says");
      }
      if constexpr (std::is_same_v<T, Number>) {
        ToNumbers(step);
        if (IsTime(type_)) ConvertTimes(step);
      } else if (stays_in_page) {
        if constexpr (kStoresBytes)
          std::ranges::transform(raw_, step.begin(), [&](const Raw& raw) { return BytesOf(raw); });
      } else {
        owners.push_back(std::make_shared<Buffer<char>>(ToText(step)));
      }
    }
  }

 private:
  [[nodiscard]] Text BytesOf(const Raw& raw) const {
    if constexpr (std::is_same_v<Raw, parquet::ByteArray>) {
      return {reinterpret_cast<const char*>(raw.ptr), raw.len};
    } else if constexpr (std::is_same_v<Raw, parquet::Int96>) {
      return {reinterpret_cast<const char*>(&raw), sizeof(raw)};
    } else {
      return {reinterpret_cast<const char*>(raw.ptr), static_cast<size_t>(column_->type_length())};
    }
  }

  // At the table's scale, which may be wider than the file's.
  [[nodiscard]] Int128 Unscaled(const Raw& raw) const {
    Int128 value = StoredInteger(raw);
    for (int digit = 0; digit < added_digits_; ++digit) {
      if (__builtin_mul_overflow(value, 10, &value)) ThrowOutOfRange(type_);
    }
    return value;
  }

  [[nodiscard]] Int128 StoredInteger(const Raw& raw) const {
    if constexpr (kStoresBytes) {
      const Text bytes = BytesOf(raw);
      Int128 value = bytes.empty() || static_cast<int8_t>(bytes[0]) >= 0 ? 0 : -1;
      for (const char byte : bytes) {
        if (__builtin_mul_overflow(value, 256, &value)) ThrowOutOfRange(type_);
        value += static_cast<uint8_t>(byte);
      }
      return value;
    } else {
      return raw;
    }
  }

  void ToNumbers(std::span<Number> numbers) const {
    const auto convert = [&](auto function) {
      std::ranges::transform(raw_, numbers.begin(), function);
    };
    const auto as_double = [](double raw) { return FlipFloat(std::bit_cast<int64_t>(raw)); };
    if constexpr (std::is_same_v<Raw, float>) {
      if (type_.kind == TypeKind::kDouble) return convert(as_double);
      convert([](float raw) { return FlipFloat(std::bit_cast<int32_t>(raw)); });
    } else if constexpr (std::is_same_v<Raw, double>) {
      convert(as_double);
    } else if constexpr (std::is_same_v<Raw, parquet::Int96>) {
      convert(Int96ToMicros);
    } else if (kStoresBytes || added_digits_ > 0) {
      convert([&](const Raw& raw) { return Narrow(Unscaled(raw)); });
    } else if constexpr (!kStoresBytes) {
      if (type_.kind == TypeKind::kDouble) return convert(as_double);
      std::ranges::copy(raw_, numbers.begin());
    }
  }

  // From the file's unit and calendar to the table's.
  void ConvertTimes(std::span<Number> numbers) const {
    const TimeUnit::unit unit = UnitOf(*column_);
    const bool from_days = column_->physical_type() == Physical::INT32;
    if (unit == TimeUnit::MILLIS) Multiply(numbers, 1000);
    if (unit == TimeUnit::NANOS) {
      for (Number& number : numbers) {
        if (number % 1000 != 0) ThrowOutOfRange(type_);
        number /= 1000;
      }
    }
    ToGregorian(from_days ? Type{.kind = TypeKind::kDate} : type_, calendar_, numbers);
    if (from_days && type_.kind != TypeKind::kDate) Multiply(numbers, kMicrosPerDay);
  }

  void Multiply(std::span<Number> numbers, Number factor) const {
    for (Number& number : numbers) number = Narrow(Int128{number} * factor);
  }

  [[nodiscard]] Number Narrow(Int128 value) const {
    if (value != static_cast<Number>(value)) ThrowOutOfRange(type_);
    return static_cast<Number>(value);
  }

  // Returns the bytes that `texts` point into.
  [[nodiscard]] Buffer<char> ToText(std::span<Text> texts) const {
    if constexpr (kStoresBytes) {
      if (type_.kind != TypeKind::kDecimal) return CopyBytes(texts);
    }
    Buffer<char> bytes(texts.size() * kWideDecimalBytes);
    for (size_t i = 0; i < texts.size(); ++i) {
      texts[i] = {&bytes[i * kWideDecimalBytes], kWideDecimalBytes};
      std::ranges::copy(PackWideDecimal(Unscaled(raw_[i])), &bytes[i * kWideDecimalBytes]);
    }
    return bytes;
  }

  [[nodiscard]] Buffer<char> CopyBytes(std::span<Text> texts) const {
    Buffer<char> bytes;
    if (encoding_ == parquet::Encoding::PLAIN) {
      // They lie in order in the page, so one copy takes them all.
      const char* first = BytesOf(raw_[0]).data();
      bytes.Append({first, std::to_address(BytesOf(raw_[texts.size() - 1]).end())});
      std::ranges::transform(raw_, texts.begin(), [&](const Raw& raw) {
        return Text(bytes.data() + (BytesOf(raw).data() - first), BytesOf(raw).size());
      });
      return bytes;
    }
    size_t size = 0;
    for (const Raw& raw : raw_) size += BytesOf(raw).size();
    bytes.Reserve(size);
    for (size_t i = 0; i < texts.size(); ++i) {
      texts[i] = {bytes.end(), BytesOf(raw_[i]).size()};
      bytes.Append(BytesOf(raw_[i]));
    }
    return bytes;
  }

  const parquet::ColumnDescriptor* column_;
  Type type_;
  Calendar calendar_;
  int added_digits_;
  parquet::Encoding::type encoding_ = parquet::Encoding::UNKNOWN;
  std::unique_ptr<parquet::TypedDecoder<Stored>> decoder_;
  Buffer<Raw> raw_;
};

}  // namespace

bool CanDecode(const parquet::ColumnDescriptor& column, const Type& type) {
  const Physical::type physical = column.physical_type();
  const parquet::LogicalType& logical = *column.logical_type();
  switch (type.kind) {
    case TypeKind::kBoolean: return physical == Physical::BOOLEAN;
    case TypeKind::kByte:
    case TypeKind::kShort:
    case TypeKind::kInteger:
    case TypeKind::kYearMonthInterval: return IsSignedInteger(column, 32);
    case TypeKind::kLong:
    case TypeKind::kDayTimeInterval: return IsSignedInteger(column, 64);
    case TypeKind::kFloat: return physical == Physical::FLOAT;
    case TypeKind::kDouble:
      return physical == Physical::DOUBLE || physical == Physical::FLOAT ||
             IsSignedInteger(column, 32);
    case TypeKind::kDate: return logical.is_date() || IsSignedInteger(column, 32);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return physical == Physical::INT96 || logical.is_timestamp() ||
             (logical.is_date() && type.kind == TypeKind::kTimestampNtz);
    case TypeKind::kDecimal: {
      // Old versions of Spark left the annotation off whole decimals.
      if (type.scale == 0 && IsSignedInteger(column, 64)) return true;
      const Type stored =
          logical.is_decimal()
              ? Type{TypeKind::kDecimal, column.type_precision(), column.type_scale()}
              : Type{.kind = physical == Physical::INT32 ? TypeKind::kInteger : TypeKind::kLong};
      return (logical.is_decimal() || IsSignedInteger(column, 64)) &&
             IsWidening({.from = stored, .to = type});
    }
    default:
      return (physical == Physical::BYTE_ARRAY || physical == Physical::FIXED_LEN_BYTE_ARRAY) &&
             !logical.is_decimal();
  }
}

template <class T>
std::unique_ptr<ValueDecoder<T>> ValueDecoder<T>::Make(const parquet::ColumnDescriptor& column,
                                                       const Type& type, Calendar calendar) {
  const auto make = [&]<class Stored>(Stored) -> std::unique_ptr<ValueDecoder> {
    return std::make_unique<TypedDecoder<Stored, T>>(column, type, calendar);
  };
  const Physical::type physical = column.physical_type();
  if constexpr (std::is_same_v<T, Number>) {
    if (physical == Physical::BOOLEAN) return make(parquet::BooleanType{});

    if (physical == Physical::FLOAT) return make(parquet::FloatType{});
    if (physical == Physical::DOUBLE) return make(parquet::DoubleType{});
  }
  if (physical == Physical::INT96) return make(parquet::Int96Type{});
  if (physical == Physical::INT32) return make(parquet::Int32Type{});
  if (physical == Physical::INT64) return make(parquet::Int64Type{});
  if (physical == Physical::BYTE_ARRAY) return make(parquet::ByteArrayType{});
  return make(parquet::FLBAType{});
}

template class ValueDecoder<Number>;
template class ValueDecoder<Text>;

}  // namespace laketile
