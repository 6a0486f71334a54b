#pragma once

#include <functional>
#include <map>
#include <variant>

#include "laketile/ops/change.h"
#include "laketile/ops/cluster_by.h"
#include "laketile/ops/describe.h"
#include "laketile/ops/optimize.h"
#include "laketile/ops/properties.h"
#include "laketile/ops/vacuum.h"
#include "laketile/ops/write.h"
#include "laketile/sql/rows.h"

namespace laketile {

/// The text of a query, or what fills an Arrow stream with the view's rows for each use.
using View = std::variant<std::string, std::function<void(ArrowArrayStream*)>>;

/// What statements see, and what they leave for the next.
struct SqlSession {
  /// Tables lie in it as Tables/<schema>/<table>, and relative paths start at it.
  std::string lakehouse = ".";
  /// SET changes its settings.
  RunOptions run;
  /// A name matches in any case, and hides a table's.
  std::map<std::string, View> views;
  StoreOpener open_store = OpenStore;

  [[nodiscard]] std::shared_ptr<Store> Open(const std::string& location) const {
    return open_store(location, run);
  }
};

struct StatementResult {
  /// With Delta Spark's columns. It has none for a statement that gives no rows.
  Rows rows;
  /// That of the operation which the statement has run, if any, on the table of that name.
  std::variant<std::monostate, WriteResult, ChangeResult, RewriteResult, VacuumResult,
               ClusterByResult, PropertiesResult, DetailResult, HistoryResult>
      outcome;
  std::string table;
  bool dry_run = false;
  /// Whether it has changed settings or views.
  bool changes_session = false;
  std::vector<std::string> warnings;
};

inline constexpr int64_t kMaxSqlBytes = 64 * kMiB;

/// Parses all the statements, and then runs each and hands over its result. Throws Error at the
/// first that fails, which has then changed nothing; those before it stand.
void RunSql(SqlSession& session, std::string_view statements,
            const std::function<void(const StatementResult&)>& take);

/// Operations word their advice for the command line. This puts clauses in place of its flags.
[[nodiscard]] std::string InWordsOfSql(std::string text);

/// Whether a prompt need wait for no more: the text is blank, or ends with a semicolon.
[[nodiscard]] bool EndsStatement(std::string_view text);

}  // namespace laketile
