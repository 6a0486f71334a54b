#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "laketile/delta/schema.h"

struct ArrowArrayStream;

namespace laketile {

namespace sql {
struct Relation;
}

enum class CellFormat : uint8_t { kText, kJson };

/// The rows of a statement. They can be read any number of times, and are always of the same
/// version of a table.
class Rows {
 public:
  /// With no columns.
  Rows();
  /// Times are spelled in `zone`.
  Rows(sql::Relation relation, std::string zone);

  [[nodiscard]] const std::vector<Field>& columns() const;

  /// By Arrow's C interface. A failure is then an error of the stream.
  void Export(ArrowArrayStream* out) const;

  /// Hands over a few rows at a time, each as its cells. Throws Error.
  void Spell(CellFormat format,
             const std::function<void(std::vector<std::vector<std::string>>)>& take) const;

 private:
  std::shared_ptr<const sql::Relation> relation_;
  std::string zone_;
};

/// `text` as a JSON string.
[[nodiscard]] std::string ToJson(std::string_view text);

}  // namespace laketile
