#pragma once

#include <arrow/type_fwd.h>
#include <parquet/schema.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "laketile/delta/action_reader_internal.h"

namespace laketile {

/// A column with its children at hand, since Arrow finds them slowly.
struct ColumnTree {
  ColumnTree(const parquet::schema::Node& node, std::shared_ptr<arrow::Array> values);

  std::string name;
  std::shared_ptr<arrow::Array> array;
  /// Arrow gives such timestamps no zone, though they are in UTC.
  bool is_int96 = false;
  std::vector<ColumnTree> children;
};

/// The maps that some rows have had so far, so that equal ones are made once.
struct KnownMaps {
  std::unordered_map<std::string, SharedMap> by_spelling;
  std::string spelling;
};

/// A row of a Parquet checkpoint, or a struct within one.
class ArrowRecord final : public Record {
 public:
  ArrowRecord(const ColumnTree& columns, int64_t row, KnownMaps& maps)
      : columns_(&columns), row_(row), maps_(&maps) {}

  [[nodiscard]] std::optional<std::string> String(std::string_view name) const override;
  [[nodiscard]] std::optional<int64_t> Integer(std::string_view name) const override;
  [[nodiscard]] std::optional<bool> Boolean(std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> List(std::string_view name) const override;
  [[nodiscard]] StringMap Map(std::string_view name) const override;
  [[nodiscard]] SharedText ShareString(std::string_view name) const override;
  [[nodiscard]] SharedMap ShareMap(std::string_view name) const override;
  [[nodiscard]] std::string ParsedStats() const override;
  void Child(std::string_view name, const std::function<void(const Record&)>& visit) const override;

 private:
  [[nodiscard]] const ColumnTree* Find(std::string_view name) const;

  const ColumnTree* columns_;
  int64_t row_;
  KnownMaps* maps_;
};

}  // namespace laketile
