#pragma once

#include <string>

#include "laketile/laketile.h"

namespace laketile::cli {

/// Prints the results of a script's statements as they come: in words and tables, or as one JSON
/// document of all that have rows.
class SqlPrinter {
 public:
  explicit SqlPrinter(bool as_json) : as_json_(as_json) {}

  void Print(const StatementResult& result);
  /// Once every statement has succeeded. Until then, the JSON is not a whole document.
  void Finish();

 private:
  void PrintJson(const Rows& rows);
  void PrintTable(const Rows& rows);
  void Flush();

  bool as_json_;
  std::string unwritten_;
  int64_t printed_ = 0;
};

}  // namespace laketile::cli
