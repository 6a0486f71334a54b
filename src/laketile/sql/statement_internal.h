#pragma once

#include <memory>
#include <variant>

#include "laketile/expr/expression_internal.h"
#include "laketile/ops/change.h"
#include "laketile/ops/describe.h"
#include "laketile/ops/optimize.h"
#include "laketile/ops/properties.h"
#include "laketile/ops/vacuum.h"
#include "laketile/ops/write.h"

// Statements as they were written, before any table is looked up.
namespace laketile::sql {

/// A path in quotes is as delta.`path`.
using TableName = ColumnPath;

struct Query;
using QueryPtr = std::shared_ptr<const Query>;

struct TableVersion {
  TableName name;
  std::optional<int64_t> version;
};

struct Values {
  /// All of one length.
  std::vector<std::vector<Expression>> columns;
};

struct Range {
  int64_t first = 0;
  int64_t end = 0;
};

struct From {
  /// With no FROM, there is one row of no columns.
  std::variant<std::monostate, TableVersion, Values, Range, QueryPtr> rows;
  std::string alias;
  std::vector<std::string> column_names;
};

struct Selected {
  /// Of a star, the column is what stands before it.
  Expression value;
  std::string name;
  bool is_star = false;
};

struct Ordered {
  Expression value;
  bool is_descending = false;
  bool has_nulls_first = true;
};

struct Query {
  bool is_distinct = false;
  std::vector<Selected> selected;
  From from;
  std::optional<Expression> where;
  std::vector<Expression> group_by;
  bool groups_by_all = false;
  std::optional<Expression> having;
  std::vector<Ordered> order_by;
  std::optional<int64_t> limit;
  int64_t offset = 0;
};

struct CreateTable {
  TableName table;
  WriteOptions options;
  bool is_parquet = false;
  std::optional<std::string> location;
  QueryPtr query;
};

struct CreateView {
  std::string name;
  std::string query;
  bool replaces = false;
};

struct Insert {
  TableName table;
  WriteOptions options;
  /// The columns that have one value in all rows.
  std::vector<Assignment> partition;
  std::vector<std::string> columns;
  bool by_name = false;
  QueryPtr query;
};

struct MergeInto {
  TableName table;
  MergeOptions options;
  From source;
};

struct VacuumTable {
  TableName table;
  VacuumOptions options;
  std::optional<From> inventory;
};

/// One that is an operation with its options, and no more.
template <class Options>
struct On {
  TableName table;
  Options options;
};

struct ClusterByKeys {
  std::optional<std::string> keys;
};
struct ColumnListing {};
struct HealthMetrics {};
struct PropertyListing {
  std::optional<std::string> name;
};

struct ShowTables {
  TableName schema;
};

/// With no value it reads the setting, and with no name all that are set.
struct Set {
  std::optional<std::string> name;
  std::optional<std::string> value;
};

struct Reset {
  std::optional<std::string> name;
};

struct Statement {
  std::variant<QueryPtr, CreateTable, CreateView, Insert, MergeInto, VacuumTable, On<DeleteOptions>,
               On<UpdateOptions>, On<OptimizeOptions>, On<PurgeOptions>, On<PropertiesOptions>,
               On<ClusterByKeys>, On<DetailOptions>, On<HistoryOptions>, On<ColumnListing>,
               On<HealthMetrics>, On<PropertyListing>, ShowTables, Set, Reset>
      body;
  bool is_dry_run = false;
  /// Where it starts in the text.
  size_t begin = 0;
};

/// Throws Error(kSyntax) with the line, the place and what was expected, or
/// Error(kUnsupportedFeature) for SQL that laketile leaves to query engines.
[[nodiscard]] std::vector<Statement> ParseStatements(std::string_view text);

}  // namespace laketile::sql
