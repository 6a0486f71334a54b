#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/expr/arrow_import_internal.h"
#include "laketile/expr/decimals_internal.h"
#include "laketile/input/json_types_internal.h"

namespace laketile {
namespace {

using enum TypeKind;

const Field* KnownPart(const Field* known, const Field& found, const Field& part) {
  if (known == nullptr || known->type.kind != found.type.kind) return nullptr;
  return found.type.kind == kArray ? known->children.data() : FindColumn(*known, {part.name});
}

// The magnitudes of its doubles that are too large to count by ones.
void CollectLarge(const arrow::ArrayData& values, const Field& found, const Field* known,
                  std::unordered_set<double>& large) {
  for (size_t i = 0; i < values.child_data.size(); ++i) {
    const Field& part = found.children[i];
    CollectLarge(*values.child_data[i], part, KnownPart(known, found, part), large);
  }
  if (found.type.kind != kDouble || (known != nullptr && known->type.kind != kVoid)) return;
  for (const double value : std::span(values.GetValues<double>(1), values.length)) {
    if (std::abs(value) >= 0x1p53) large.insert(std::abs(value));
  }
}

std::string SignificantDigits(std::string number) {
  std::erase(number, '.');
  number.resize(std::min(number.find('e'), number.size()));
  number.resize(number.find_last_not_of('0') + 1);
  return number;
}

}  // namespace

std::optional<Field> AsWritten(const Field& found, const Field* known) {
  // With the digits of any long before the point.
  constexpr int kScaleForIntegers = 18;
  Field wanted{.name = found.name, .type = found.type};
  if (IsTime(found.type)) wanted.type = {kString};
  if (known != nullptr && IsFloating(found.type) &&
      (known->type.kind == kDecimal || known->type.kind == kLong)) {
    wanted.type = {.kind = kDecimal,
                   .precision = kMaxDigits,
                   .scale = known->type.kind == kLong ? kScaleForIntegers : known->type.scale};
  }
  for (const Field& child : found.children) {
    if (std::optional<Field> part = AsWritten(child, KnownPart(known, found, child)))
      wanted.children.push_back(std::move(*part));
  }
  return wanted.type != found.type || !wanted.children.empty() ? std::optional(std::move(wanted))
                                                               : std::nullopt;
}

Field WithTypes(const Field& parts, Field whole) {
  whole.type = parts.type;
  for (const Field& part : parts.children) {
    Field& child = *std::ranges::find(whole.children, part.name, &Field::name);
    child = WithTypes(part, std::move(child));
  }
  return whole;
}

void CheckNoneRounded(std::string_view lines, const arrow::RecordBatch& rows, const Field* known) {
  std::unordered_set<double> large;
  CollectLarge(*Unwrap(rows.ToStructArray())->data(), SchemaOf(*rows.schema()), known, large);
  while (!large.empty() && !lines.empty()) {
    const std::string_view token = lines.substr(0, lines.find_first_of(":,[]{}- \t\r\n"));
    lines.remove_prefix(std::min(token.size() + 1, lines.size()));
    if (token.find_first_not_of("0123456789") != std::string_view::npos) continue;
    const double value = ParseNumber<double>(token).value_or(0);
    if (!large.contains(value) ||
        SignificantDigits(std::string(token)) == SignificantDigits(fmt::format("{}", value)))
      continue;
    throw Error(ErrorCode::kInvalidData,
                fmt::format("{} would lose digits, since its column would be of doubles", token),
                "Declare the column's type with --schema, as a DECIMAL or a DOUBLE.");
  }
}

}  // namespace laketile
