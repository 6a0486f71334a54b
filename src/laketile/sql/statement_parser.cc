#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "laketile/base/text_internal.h"
#include "laketile/delta/features_internal.h"
#include "laketile/expr/type_parser_internal.h"
#include "laketile/sql/session.h"
#include "laketile/sql/syntax_internal.h"

namespace laketile::sql {
namespace {

using Body = decltype(Statement::body);

class StatementParser {
 public:
  explicit StatementParser(Syntax& syntax) : syntax_(&syntax), tokens_(&syntax.tokens()) {}

  Statement Parse() && {
    const size_t begin = tokens_->next().begin;
    Body body = ParseBody();
    if (!syntax_->AtEnd()) syntax_->Fail("the end of the statement");
    return {.body = std::move(body), .is_dry_run = is_dry_run_, .begin = begin};
  }

 private:
  bool Accept(std::string_view phrase) { return syntax_->Accept(phrase); }

  // For another spelling, which errors need not list.
  bool AcceptQuietly(std::string_view phrase) { return syntax_->At(phrase) && Accept(phrase); }

  // A clause may stand anywhere among its fellows, but only once.
  bool Once(std::string_view phrase) {
    if (std::ranges::contains(seen_, phrase) || !Accept(phrase)) return false;
    seen_.push_back(phrase);
    return true;
  }

  Body ParseBody() {
    if (syntax_->AtQuery()) return ParseQuery(*syntax_);
    if (Accept("ALTER TABLE")) return Alter();
    if (Accept("CREATE")) return Create();
    if (Accept("DELETE")) return ParseDelete(*syntax_);
    if (Accept("DESCRIBE") || AcceptQuietly("DESC")) return Describe();
    if (Accept("EXEC") || AcceptQuietly("EXECUTE")) return Exec();
    if (Accept("INSERT")) return ParseInsert(*syntax_);
    if (Accept("MERGE")) return ParseMerge(*syntax_);
    if (Accept("OPTIMIZE")) return Optimize();
    if (Accept("REORG TABLE")) return Reorg();
    if (AcceptQuietly("RESET"))
      return Reset{syntax_->AtEnd() ? std::nullopt : std::optional(Key())};
    if (Accept("SET")) return Setting();
    if (Accept("SHOW")) return Show();
    if (AcceptQuietly("TRUNCATE TABLE")) return On<DeleteOptions>{.table = syntax_->Table()};
    if (Accept("UPDATE")) return ParseUpdate(*syntax_);
    if (Accept("VACUUM")) return Vacuum();
    syntax_->Fail("SELECT");
  }

  // The name of a property or a setting.
  std::string Key() {
    if (tokens_->next().kind == Token::Kind::kString) return tokens_->Take().text;
    std::string key;
    for (const std::string& part : syntax_->DottedName("a name"))
      key += (key.empty() ? "" : ".") + part;
    return key;
  }

  void Properties(std::map<std::string, std::string>& properties) {
    syntax_->BracketedList([&] {
      const Tokens at_key = *tokens_;
      std::string key = Key();
      tokens_->TakeIf("=");
      const bool is_flag = tokens_->At("TRUE") || tokens_->At("FALSE");
      const std::string sign = tokens_->TakeIf("-") ? "-" : "";
      const bool is_bare = is_flag || tokens_->next().kind == Token::Kind::kNumber;
      const std::string value = is_bare ? FoldCase(tokens_->Take().text) : tokens_->ExpectString();
      if (!properties.emplace(std::move(key), sign + value).second)
        at_key.Fail("a property that is not given yet");
    });
  }

  Body Create() {
    const bool replaces = Accept("OR REPLACE");
    if (Accept("TEMPORARY VIEW") || AcceptQuietly("TEMP VIEW")) return View(replaces);
    if (!AcceptQuietly("EXTERNAL TABLE")) syntax_->Expect("TABLE");
    CreateTable create;
    WriteOptions& options = create.options;
    options.mode = replaces ? WriteMode::kReplace : WriteMode::kCreate;
    if (!replaces && Accept("IF NOT EXISTS")) options.mode = WriteMode::kIgnore;
    create.table = syntax_->Table();
    if (!syntax_->AtQuery() && Accept("(")) {
      const size_t begin = tokens_->next().begin;
      static_cast<void>(ParseColumns(*tokens_));
      options.schema = tokens_->Since(begin);
      if (!Accept(")")) syntax_->Fail("a comma");
    }
    for (bool has_more = true; has_more;) has_more = TableClause(create);
    if (Accept("AS") || syntax_->AtQuery()) create.query = ParseQuery(*syntax_);
    if (!create.query && !options.schema && !create.location) syntax_->Fail();
    return create;
  }

  // False if none follows.
  bool TableClause(CreateTable& create) {
    WriteOptions& options = create.options;
    if (Once("USING")) {
      create.is_parquet = !Accept("DELTA");
      if (create.is_parquet) syntax_->Expect("PARQUET");
    } else if (Once("CLUSTER BY")) {
      options.cluster_by = syntax_->ColumnsText();
    } else if (Once("PARTITIONED BY")) {
      PartitionColumns(options);
    } else if (Once("LOCATION")) {
      create.location = tokens_->ExpectString();
    } else if (Once("COMMENT")) {
      options.comment = tokens_->ExpectString();
    } else if (Once("TBLPROPERTIES")) {
      Properties(options.properties);
    } else {
      return false;
    }
    return true;
  }

  // One that has a type is not among the table's columns yet.
  void PartitionColumns(WriteOptions& options) {
    std::string names;
    syntax_->BracketedList([&] {
      const size_t begin = tokens_->next().begin;
      names += (names.empty() ? "" : ",") + FormatColumn({tokens_->ExpectName("a column")});
      if (!options.schema || tokens_->next().kind != Token::Kind::kWord) return;
      static_cast<void>(ParseType(*tokens_));
      *options.schema += fmt::format(", {}", tokens_->Since(begin));
    });
    options.partition_by = names;
  }

  CreateView View(bool replaces) {
    CreateView view{.name = tokens_->ExpectName("a name"), .replaces = replaces};
    syntax_->Expect("AS");
    const size_t begin = tokens_->next().begin;
    static_cast<void>(ParseQuery(*syntax_));
    view.query = tokens_->Since(begin);
    return view;
  }

  Body Alter() {
    On<PropertiesOptions> alter{.table = syntax_->Table()};
    const auto constraint = [&] {
      return std::string(kConstraintPrefix) + tokens_->ExpectName("a name");
    };
    if (Accept("CLUSTER BY")) {
      if (Accept("NONE")) return On<ClusterByKeys>{.table = alter.table};
      return On<ClusterByKeys>{.table = alter.table, .options = {syntax_->ColumnsText()}};
    }
    if (Accept("SET TBLPROPERTIES")) {
      Properties(alter.options.set);
    } else if (Accept("UNSET TBLPROPERTIES")) {
      Accept("IF EXISTS");
      syntax_->BracketedList([&] { alter.options.unset.push_back(Key()); });
    } else if (Accept("ADD CONSTRAINT")) {
      std::string& predicate = alter.options.set[constraint()];
      syntax_->Expect("CHECK (");
      predicate = syntax_->ExpressionText();
      syntax_->Expect(")");
    } else {
      syntax_->Expect("DROP CONSTRAINT");
      AcceptQuietly("IF EXISTS");
      alter.options.unset = {constraint()};
    }
    return alter;
  }

  On<OptimizeOptions> Optimize() {
    On<OptimizeOptions> optimize{.table = syntax_->Table()};
    OptimizeOptions& options = optimize.options;
    while (true) {
      if (Once("FULL")) {
        options.full = true;
      } else if (Once("WHERE")) {
        options.where = syntax_->ExpressionText();
      } else if (Once("ZORDER BY")) {
        options.zorder_by = syntax_->ColumnsText(/*needs_brackets=*/false);
      } else if (Once("VORDER")) {
        options.vorder = true;
      } else if (Once("DRY RUN")) {
        is_dry_run_ = true;
      } else {
        return optimize;
      }
    }
  }

  On<PurgeOptions> Reorg() {
    On<PurgeOptions> reorg{.table = syntax_->Table()};
    if (Accept("WHERE")) reorg.options.where = syntax_->ExpressionText();
    syntax_->Expect("APPLY (");
    syntax_->Expect("PURGE )");
    return reorg;
  }

  VacuumTable Vacuum() {
    VacuumTable vacuum{.table = syntax_->Table()};
    while (true) {
      if (!vacuum.inventory && Once("LITE")) {
        vacuum.options.lite = true;
      } else if (!vacuum.options.lite && Once("USING INVENTORY")) {
        vacuum.inventory = ParseFrom(*syntax_);
      } else if (Once("RETAIN")) {
        vacuum.options.retention_millis = Hours();
      } else if (Once("DRY RUN")) {
        is_dry_run_ = true;
      } else if (vacuum.options.lite || !AcceptQuietly("FULL")) {
        return vacuum;
      }
    }
  }

  // In milliseconds.
  int64_t Hours() {
    constexpr double kMostHours = 1e9;
    constexpr double kMillisPerHour = 3'600'000;
    const std::optional<double> hours = ParseNumber<double>(tokens_->next().text);
    if (tokens_->next().kind != Token::Kind::kNumber || !hours || *hours > kMostHours)
      tokens_->Fail("a number of hours");
    tokens_->Take();
    syntax_->Expect("HOURS");
    return std::llround(*hours * kMillisPerHour);
  }

  Body Describe() {
    if (Accept("DETAIL")) return On<DetailOptions>{.table = syntax_->Table()};
    if (!Accept("HISTORY")) {
      tokens_->TakeIf("TABLE");
      return On<ColumnListing>{.table = syntax_->Table()};
    }
    On<HistoryOptions> history{.table = syntax_->Table()};
    if (Accept("LIMIT")) history.options.limit = syntax_->Integer(0);
    return history;
  }

  Body Show() {
    if (Accept("TABLES"))
      return ShowTables{Accept("IN") || AcceptQuietly("FROM") ? syntax_->DottedName("a schema")
                                                              : TableName()};
    syntax_->Expect("TBLPROPERTIES");
    On<PropertyListing> show{.table = syntax_->Table()};
    if (Accept("(")) {
      show.options.name = Key();
      syntax_->Expect(")");
    }
    return show;
  }

  Set Setting() {
    if (AcceptQuietly("TIME ZONE"))
      return {.name = std::string(setting::kTimeZone), .value = tokens_->ExpectString()};
    if (syntax_->AtEnd()) return {};
    Set set{.name = Key()};
    if (!Accept("=")) return set;
    if (syntax_->AtEnd()) tokens_->Fail("a value");
    const Token first = tokens_->Take();
    // It ends with its line, so that a forgotten semicolon does not make a statement part of it.
    while (!syntax_->AtEnd() && tokens_->IsOnSameLine()) tokens_->Take();
    const std::string_view text = tokens_->Since(first.begin);
    set.value = text.size() == first.end - first.begin ? first.text : text;
    return set;
  }

  On<HealthMetrics> Exec() {
    AcceptQuietly("sys .");
    if (!AcceptQuietly("sp_get_table_health_metrics"))
      tokens_->Fail("sys.sp_get_table_health_metrics");
    AcceptQuietly("@ table_name =");
    tokens_->TakeIf("N");
    const Tokens at_name = *tokens_;
    // T-SQL puts a name in square brackets, where two closing ones stand for one.
    const std::string text = tokens_->ExpectString();
    TableName name(1);
    bool is_quoted = false;
    for (size_t i = 0; i < text.size(); ++i) {
      if (is_quoted && text.compare(i, 2, "]]") == 0) {
        name.back() += text[i++];
      } else if (text[i] == (is_quoted ? ']' : '[')) {
        is_quoted = !is_quoted;
      } else if (text[i] == '.' && !is_quoted) {
        name.emplace_back();
      } else {
        name.back() += text[i];
      }
    }
    if (is_quoted) at_name.Fail("a name whose brackets are closed");
    return {.table = std::move(name)};
  }

  Syntax* syntax_;
  Tokens* tokens_;
  std::vector<std::string_view> seen_;
  bool is_dry_run_ = false;
};

}  // namespace

std::vector<Statement> ParseStatements(std::string_view text) {
  Syntax syntax(text);
  std::vector<Statement> statements;
  while (syntax.tokens().next().kind != Token::Kind::kEnd) {
    if (syntax.At("% % sql")) {
      syntax.Expect("% % sql");
    } else if (!syntax.tokens().TakeIf(";")) {
      statements.push_back(StatementParser(syntax).Parse());
    }
  }
  return statements;
}

}  // namespace laketile::sql

namespace laketile {

bool EndsStatement(std::string_view text) {
  try {
    Tokens tokens(text, ErrorCode::kSyntax, "");
    bool has_ended = true;
    while (tokens.next().kind != Token::Kind::kEnd) {
      has_ended = tokens.At(";");
      tokens.Take();
    }
    return has_ended;
  } catch (const Error& error) {
    return !IsValidUtf8(text) || error.cause().contains("escape");
  }
}

}  // namespace laketile
