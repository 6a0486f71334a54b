#include <fmt/format.h>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/features_internal.h"
#include "laketile/delta/schema_writer_internal.h"
#include "laketile/expr/binder_internal.h"
#include "laketile/input/new_rules_internal.h"

namespace laketile {
namespace {

[[noreturn]] void Refuse(std::string_view what, std::string_view part, std::string advice) {
  throw Error(ErrorCode::kInvalidOperation,
              fmt::format("Delta Spark could not change a table with {} in {}", part, what),
              std::move(advice));
}

bool IsCall(const Expression& expression, std::string_view name) {
  return expression.kind == Expression::Kind::kCall && expression.text == name;
}

void CheckHasNoBetween(const Expression& expression, std::string_view what) {
  if (IsCall(expression, "between")) Refuse(what, "BETWEEN", "Write it with >= and <=.");
  for (const Expression& operand : expression.operands) CheckHasNoBetween(operand, what);
}

// Some are called without brackets, where no column has their name.
std::string FunctionOf(const Expression& expression, const Field& schema) {
  if (expression.kind == Expression::Kind::kCall) return expression.text;
  const bool is_bare = expression.kind == Expression::Kind::kColumn &&
                       FindColumn(schema, expression.column) == nullptr;
  return is_bare ? FoldCase(FormatColumn(expression.column)) : "";
}

void CheckGeneration(const Expression& expression, std::string_view what, const Field& schema,
                     const Binder& binder) {
  const std::string name = FunctionOf(expression, schema);
  if (name == "startswith" || name == "endswith" || name == "contains")
    Refuse(what, name, "Write it with LIKE.");
  if (name == "current_date" || name == "current_timestamp")
    Refuse(what, name, "Give that value with the rows.");
  for (const Expression& operand : expression.operands) {
    const bool is_refused_interval =
        IsCall(operand, "interval") &&
        (name != "+" || binder.Bind(operand).type.kind != TypeKind::kDayTimeInterval ||
         binder.Bind(expression).type.kind == TypeKind::kDate);
    if (is_refused_interval)
      Refuse(what, "that INTERVAL", "Use date_add, or add days or less to a timestamp.");
    CheckGeneration(operand, what, schema, binder);
  }
}

}  // namespace

void CheckSparkTakesNewRules(const Snapshot& old, const Snapshot& table, const Settings& settings) {
  for (const auto& [name, sql] : table.metadata.configuration) {
    if (sql && name.starts_with(kConstraintPrefix) && old.Property(name) != sql)
      CheckHasNoBetween(ParseExpression(*sql),
                        "the constraint " + name.substr(kConstraintPrefix.size()));
  }
  for (const Field& field : table.schema.children) {
    const std::optional<std::string> sql = MetadataText(field, field_key::kGeneration);
    const Field* was = sql ? FindColumn(old.schema, {field.name}) : nullptr;
    if (!sql || (was != nullptr && MetadataText(*was, field_key::kGeneration) == sql)) continue;
    const std::string what = "the generated column " + FormatColumn({field.name});
    const Expression generation = ParseExpression(*sql);
    CheckHasNoBetween(generation, what);
    CheckGeneration(generation, what, table.schema, Binder(table.schema, settings));
  }
}

}  // namespace laketile
