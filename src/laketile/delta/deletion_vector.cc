#include <arrow/util/crc32.h>
#include <fmt/format.h>
#include <roaring/roaring.h>

#include <cstring>
#include <limits>
#include <memory>

#include <array>
#include <bit>
#include <map>
#include <utility>
#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/deletion_vector_internal.h"
#include "laketile/delta/features_internal.h"

namespace laketile {
namespace {

constexpr int64_t kFrameBytes = 8;  // The length before a stored vector, and the checksum after it.

constexpr uint32_t kPortableMagic = 1'681'511'377;
constexpr uint32_t kNativeMagic = 1'681'511'376;
// Z85 spells four bytes as a group of these.
constexpr std::string_view kDigits =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
constexpr size_t kGroup = 5;

using Bitmap = std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)>;

[[noreturn]] void ThrowDamaged(std::string_view fault) {
  throw Error(ErrorCode::kCorruptData, fmt::format("its deletion vector {}", fault));
}

std::optional<std::string> DecodeZ85(std::string_view text) {
  if (text.size() % kGroup != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(kGroup)) {
    uint64_t word = 0;
    for (const char letter : text.substr(0, kGroup)) {
      const size_t digit = kDigits.find(letter);
      if (digit == std::string_view::npos) return std::nullopt;
      word = (word * kDigits.size()) + digit;
    }
    if (word > std::numeric_limits<uint32_t>::max()) return std::nullopt;
    for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

// From an optional folder and a UUID in Z85.
std::string RelativePath(std::string_view encoded) {
  constexpr size_t kUuidLetters = 20;
  const std::string_view folder =
      encoded.substr(0, std::max(encoded.size(), kUuidLetters) - kUuidLetters);
  const std::string uuid = DecodeZ85(encoded.substr(folder.size())).value_or("");
  if (uuid.size() != 16) {
    throw Error(ErrorCode::kCorruptLog,
                fmt::format("'{}' does not name a deletion vector", encoded),
                "Restore _delta_log from a backup.");
  }
  std::string name;
  for (size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i >= 4 && i <= 10 && i % 2 == 0;
    name += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid[i]));
  }
  return fmt::format("{}{}deletion_vector_{}.bin", folder, folder.empty() ? "" : "/", name);
}

uint32_t TakeLittleEndian(std::string_view& rest) {
  uint32_t word = 0;
  if (rest.size() < sizeof(word)) ThrowDamaged("is cut off");
  std::memcpy(&word, rest.data(), sizeof(word));
  rest.remove_prefix(sizeof(word));
  return word;
}

uint32_t TakeBigEndian(std::string_view& rest) { return std::byteswap(TakeLittleEndian(rest)); }

void AppendLittleEndian(uint32_t word, std::string& bytes) {
  bytes.append(std::bit_cast<std::array<char, sizeof(word)>>(word).data(), sizeof(word));
}

std::string_view Unframe(std::string_view stored, int64_t size) {
  if (std::ssize(stored) != size + kFrameBytes || std::cmp_not_equal(TakeBigEndian(stored), size)) {
    ThrowDamaged("has another size than the log says");
  }
  const std::string_view data = stored.substr(0, size);
  stored.remove_prefix(size);
  if (TakeBigEndian(stored) != arrow::internal::crc32(0, data.data(), data.size())) {
    ThrowDamaged("does not match its checksum");
  }
  return data;
}

// Collects positions from 32-bit bitmaps. CRoaring does not check what is in a bitmap's containers,
// so they are only walked, and each position is checked here.
class Positions {
 public:
  explicit Positions(int64_t rows) : mask_(rows), rows_(rows) {}

  void TakeBitmap(std::string_view& rest, uint32_t high_bits) {
    const size_t size = roaring_bitmap_portable_deserialize_size(rest.data(), rest.size());
    const Bitmap bitmap(
        size > 0 ? roaring_bitmap_portable_deserialize_safe(rest.data(), rest.size()) : nullptr,
        &roaring_bitmap_free);
    if (!bitmap) ThrowDamaged("is not a Roaring bitmap");
    rest.remove_prefix(size);
    const auto add = [](uint64_t position, void* self) {
      return static_cast<Positions*>(self)->Add(position);
    };
    if (!roaring_iterate64(bitmap.get(), add, uint64_t{high_bits} << 32U, this)) {
      ThrowDamaged(fmt::format("names rows out of order, or past the file's {}", rows_));
    }
  }

  [[nodiscard]] RowMask Finish(int64_t cardinality) && {
    if (count_ != cardinality) {
      ThrowDamaged(fmt::format("deletes {} rows, and the log says {}", count_, cardinality));
    }
    return std::move(mask_);
  }

 private:
  bool Add(uint64_t position) {
    if (position < next_ || position >= rows_) return false;
    mask_.Delete(position);
    next_ = position + 1;
    ++count_;
    return true;
  }

  RowMask mask_;
  uint64_t rows_;
  uint64_t next_ = 0;
  int64_t count_ = 0;
};

}  // namespace

std::optional<DeletionVectorPlace> LocateDeletionVector(const DeletionVector& vector) {
  if (vector.storage_type == "i") return std::nullopt;
  if (vector.storage_type != "u" && vector.storage_type != "p") {
    RefuseTable(fmt::format("the feature 'deletionVectors' with the storage type '{}'",
                            vector.storage_type));
  }
  // A file starts with one byte for the version of its format.
  return DeletionVectorPlace{.path = vector.storage_type == "u"
                                         ? RelativePath(vector.path_or_inline)
                                         : DecodeUri(vector.path_or_inline),
                             .offset = vector.offset.value_or(1),
                             .bytes = vector.size_in_bytes + kFrameBytes};
}

RowMask DecodeDeletionVector(const DeletionVector& vector, std::string_view stored, int64_t rows) {
  if (rows > kMaxMaskedRows) {
    throw Error(ErrorCode::kUnsupportedFeature,
                fmt::format("it has a deletion vector, and more rows than the limit of {}",
                            kMaxMaskedRows));
  }
  const bool is_inline = vector.storage_type == "i";
  const std::string decoded = is_inline ? DecodeZ85(vector.path_or_inline).value_or("") : "";
  std::string_view rest = is_inline ? std::string_view(decoded).substr(0, vector.size_in_bytes)
                                    : Unframe(stored, vector.size_in_bytes);
  if (std::ssize(rest) != vector.size_in_bytes)
    ThrowDamaged("is not Z85 text of the size that the log says");

  const uint32_t magic = TakeLittleEndian(rest);
  if (magic != kPortableMagic && magic != kNativeMagic) ThrowDamaged("is in no known format");
  const uint32_t bitmaps = TakeLittleEndian(rest);
  if (magic == kPortableMagic && TakeLittleEndian(rest) != 0) ThrowDamaged("is cut off");
  Positions positions(rows);
  for (uint32_t index = 0; index < bitmaps; ++index) {
    // The portable format gives each bitmap's high bits here, and the native one its length.
    const uint32_t prefix = TakeLittleEndian(rest);
    positions.TakeBitmap(rest, magic == kPortableMagic ? prefix : index);
  }
  return std::move(positions).Finish(vector.cardinality);
}

std::string EncodeDeletionVector(const RowMask& deleted) {
  std::map<uint32_t, Bitmap> bitmaps;
  std::vector<uint32_t> waiting;
  uint32_t high_bits = 0;
  const auto flush = [&] {
    if (waiting.empty()) return;
    Bitmap& bitmap = bitmaps.try_emplace(high_bits, nullptr, &roaring_bitmap_free).first->second;
    if (!bitmap) bitmap.reset(roaring_bitmap_create());
    roaring_bitmap_add_many(bitmap.get(), waiting.size(), waiting.data());
    waiting.clear();
  };
  deleted.ForEachDeleted([&](uint64_t position) {
    constexpr size_t kMostWaiting = 4096;
    if (position >> 32U != high_bits || waiting.size() == kMostWaiting) flush();
    high_bits = position >> 32U;
    waiting.push_back(static_cast<uint32_t>(position));
  });
  flush();
  std::string bytes;
  for (const uint32_t word : {kPortableMagic, static_cast<uint32_t>(bitmaps.size()), 0U})
    AppendLittleEndian(word, bytes);
  for (const auto& [prefix, bitmap] : bitmaps) {
    AppendLittleEndian(prefix, bytes);
    roaring_bitmap_run_optimize(bitmap.get());
    const size_t start = bytes.size();
    bytes.resize(start + roaring_bitmap_portable_size_in_bytes(bitmap.get()));
    roaring_bitmap_portable_serialize(bitmap.get(), &bytes[start]);
  }
  return bytes;
}

DeletionVectorFile::DeletionVectorFile() {
  constexpr size_t kWordDigits = 8;
  std::string uuid = RandomUuid();
  std::erase(uuid, '-');
  for (size_t first = 0; first < uuid.size(); first += kWordDigits) {
    size_t word = std::stoul(uuid.substr(first, kWordDigits), nullptr, 16);
    name_.append(kGroup, ' ');
    for (size_t i = 1; i <= kGroup; ++i, word /= kDigits.size())
      name_[name_.size() - i] = kDigits[word % kDigits.size()];
  }
}

DeletionVector DeletionVectorFile::Add(std::string_view bitmap, int64_t cardinality) {
  const int64_t offset = std::ssize(bytes_);
  AppendLittleEndian(std::byteswap(static_cast<uint32_t>(bitmap.size())), bytes_);
  bytes_ += bitmap;
  AppendLittleEndian(std::byteswap(arrow::internal::crc32(0, bitmap.data(), bitmap.size())),
                     bytes_);
  return {.storage_type = "u",
          .path_or_inline = name_,
          .offset = offset,
          .size_in_bytes = std::ssize(bitmap),
          .cardinality = cardinality};
}

std::string DeletionVectorFile::path() const { return RelativePath(name_); }

}  // namespace laketile
