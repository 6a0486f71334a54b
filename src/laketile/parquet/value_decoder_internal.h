#pragma once

#include <parquet/schema.h>

#include <memory>
#include <span>

#include "laketile/parquet/calendar_internal.h"
#include "laketile/parquet/column_internal.h"

namespace laketile {

/// Whether every value that `column` can hold is a value of `type`.
[[nodiscard]] bool CanDecode(const parquet::ColumnDescriptor& column, const Type& type);

/// Turns a page's values, in any encoding but a dictionary's codes, into Numbers or Text.
template <class T>
class ValueDecoder {
 public:
  /// CanDecode(column, type) holds.
  [[nodiscard]] static std::unique_ptr<ValueDecoder> Make(const parquet::ColumnDescriptor& column,
                                                          const Type& type, Calendar calendar);
  virtual ~ValueDecoder() = default;
  virtual void Start(parquet::Encoding::type encoding, int slots,
                     std::span<const uint8_t> bytes) = 0;
  /// Fills `values` or throws. Text outlives the page: `owners` gets a copy of its bytes or, if
  /// that is given, the Buffer that holds the page.
  virtual void Decode(std::span<T> values, std::shared_ptr<const void> page,
                      TextOwners& owners) = 0;
};

}  // namespace laketile
