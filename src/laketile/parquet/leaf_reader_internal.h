#pragma once

#include <memory>
#include <span>

#include "laketile/parquet/column_internal.h"
#include "laketile/parquet/slice_internal.h"

namespace laketile {

/// Reads one of our leaves from a sequence of slices, whatever shape each file stores it in.
class LeafReader {
 public:
  /// With a `dictionary`, columns come as its codes for as long as it takes new entries.
  /// The slices and the dictionary must outlive the reader.
  [[nodiscard]] static std::unique_ptr<LeafReader> Make(const OutputSchema& schema, size_t leaf,
                                                        std::span<const Slice> slices,
                                                        LeafDictionary* dictionary);

  virtual ~LeafReader() = default;

  /// The next `rows` rows, which the slices must have. Throws an Error that names the file.
  [[nodiscard]] virtual AnyColumn Read(size_t rows) = 0;

  /// Passes over rows of its first slice, which must have more.
  virtual void Skip(size_t rows) { static_cast<void>(Read(rows)); }

  /// From now on, columns of strings come with the pages that hold them as a new file would.
  virtual void KeepPages() {}

  /// Lets go of its pages, which the next Read has to find and decompress again.
  virtual void Release() {}
};

}  // namespace laketile
