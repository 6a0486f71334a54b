#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "laketile/base/row_mask_internal.h"
#include "laketile/delta/actions.h"

namespace laketile {

/// A range of a file that holds a deletion vector between its length and its checksum.
struct DeletionVectorPlace {
  /// Relative to the table, or absolute.
  std::string path;
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// Empty if the vector is inline. Throws Error(kCorruptLog), or Error(kUnsupportedFeature) for a
/// kind of storage that laketile does not know.
[[nodiscard]] std::optional<DeletionVectorPlace> LocateDeletionVector(const DeletionVector& vector);

/// The most rows that a file with a deletion vector may have.
inline constexpr int64_t kMaxMaskedRows = int64_t{1} << 34;

/// The deleted rows of a file of `rows` rows. `stored` is the bytes at the vector's place, and
/// empty for an inline one. Throws Error(kCorruptData) unless everything about it adds up.
[[nodiscard]] RowMask DecodeDeletionVector(const DeletionVector& vector, std::string_view stored,
                                           int64_t rows);

/// The bitmap of a deletion vector, in the portable format.
[[nodiscard]] std::string EncodeDeletionVector(const RowMask& deleted);

/// The contents of a new file of deletion vectors, in the table's root.
class DeletionVectorFile {
 public:
  DeletionVectorFile();

  [[nodiscard]] DeletionVector Add(std::string_view bitmap, int64_t cardinality);
  [[nodiscard]] std::string path() const;
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  /// As the log spells it.
  std::string name_;
  /// It starts with the version of its format.
  std::string bytes_ = "\1";
};

}  // namespace laketile
