#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/expr/cast_internal.h"
#include "laketile/ops/json_output_internal.h"
#include "laketile/sql/relation_internal.h"
#include "laketile/sql/rows.h"

namespace laketile {
namespace {

using enum TypeKind;
using Texts = std::vector<std::string>;

// Text is as Spark's `show` gives it.
class Speller {
 public:
  Speller(CellFormat format, const std::string& zone)
      : is_json_(format == CellFormat::kJson), zone_(&zone) {}

  [[nodiscard]] Texts Spell(const Field& field, const ArrayPtr& array) const {
    Texts cells(array->length());
    if (field.type.kind == kStruct || field.type.kind == kVariant) {
      SpellStructs(field.type.kind == kStruct ? field : VariantParts(),
                   dynamic_cast<const arrow::StructArray&>(*array), cells);
    } else if (!field.children.empty()) {
      SpellLists(field, dynamic_cast<const arrow::ListArray&>(*array), cells);
    } else if (field.type.kind != kVoid) {
      SpellValues({.type = field.type, .array = array}, cells);
    }
    for (int64_t row = 0; row < array->length(); ++row) {
      if (array->IsNull(row)) cells[row] = is_json_ ? "null" : "NULL";
    }
    return cells;
  }

 private:
  void SpellValues(Cells values, Texts& cells) const {
    const Type type = values.type;
    if (type.kind == kTimestamp)
      values = {{kString}, Cast(values, {kString}, CastMode::kSql, *zone_)};
    for (int64_t row = 0; row < values.array->length(); ++row) {
      if (values.array->IsNull(row)) continue;
      const Cell cell = values[row];
      std::string& text = cells[row];
      if (type.kind == kBinary) {
        for (const unsigned char byte : cell.text) text += fmt::format("{:02X}", byte);
      } else {
        text = values.type.kind == kString ? std::string(cell.text) : FormatCell(type, cell);
      }
      const bool is_bare = type.kind == kBoolean || (IsNumeric(type) && std::isfinite(cell.real));
      if (is_json_ && !is_bare) text = ToJson(text);
    }
  }

  void SpellStructs(const Field& field, const arrow::StructArray& array, Texts& cells) const {
    for (int i = 0; i < array.num_fields(); ++i) {
      const std::string& name = field.children[i].name;
      const std::string start = (i > 0 ? ", " : "") + (is_json_ ? ToJson(name) : name) + ": ";
      const Texts parts = Spell(field.children[i], Unwrap(array.GetFlattenedField(i)));
      for (size_t row = 0; row < cells.size(); ++row) cells[row] += start + parts[row];
    }
    for (std::string& cell : cells) cell.insert(0, 1, '{').push_back('}');
  }

  void SpellLists(const Field& field, const arrow::ListArray& array, Texts& cells) const {
    if (cells.empty()) return;
    const int32_t first = array.value_offset(0);
    const ArrayPtr values =
        array.values()->Slice(first, array.value_offset(array.length()) - first);
    const bool is_map = field.type.kind == kMap;
    const Texts items = is_map
                            ? SpellEntries(field, dynamic_cast<const arrow::StructArray&>(*values))
                            : Spell(field.children[0], values);
    for (int64_t row = 0; row < array.length(); ++row) {
      const auto own =
          std::span(items).subspan(array.value_offset(row) - first, array.value_length(row));
      cells[row] =
          fmt::format("{}{}{}", is_map ? '{' : '[', fmt::join(own, ", "), is_map ? '}' : ']');
    }
  }

  [[nodiscard]] Texts SpellEntries(const Field& map, const arrow::StructArray& entries) const {
    Texts keys = Speller(CellFormat::kText, *zone_).Spell(map.children[0], entries.field(0));
    const Texts values = Spell(map.children[1], entries.field(1));
    for (size_t i = 0; i < keys.size(); ++i)
      keys[i] = (is_json_ ? ToJson(keys[i]) : keys[i]) + ": " + values[i];
    return keys;
  }

  bool is_json_;
  const std::string* zone_;
};

}  // namespace

Rows::Rows() : Rows(sql::Held({}, {}), "UTC") {}

Rows::Rows(sql::Relation relation, std::string zone)
    : relation_(std::make_shared<sql::Relation>(std::move(relation))), zone_(std::move(zone)) {}

const std::vector<Field>& Rows::columns() const { return relation_->schema.children; }

void Rows::Export(ArrowArrayStream* out) const { sql::Export(*relation_, out); }

void Rows::Spell(CellFormat format, const std::function<void(std::vector<Texts>)>& take) const {
  constexpr int64_t kMostRows = 10'000;
  const Speller speller(format, zone_);
  std::vector<Texts> rows;
  const BatchStream stream = relation_->open();
  while (const BatchPtr whole = stream()) {
    for (int64_t done = 0; done < whole->num_rows();) {
      const BatchPtr batch = whole->Slice(done, kMostRows - std::ssize(rows));
      done += batch->num_rows();
      rows.resize(rows.size() + batch->num_rows());
      for (int i = 0; i < batch->num_columns(); ++i) {
        auto row = rows.end() - batch->num_rows();
        for (std::string& cell : speller.Spell(columns()[i], batch->column(i)))
          row++->push_back(std::move(cell));
      }
      if (std::ssize(rows) == kMostRows) take(std::exchange(rows, {}));
    }
  }
  take(std::move(rows));
}

std::string ToJson(std::string_view text) { return Dump(text); }

}  // namespace laketile
