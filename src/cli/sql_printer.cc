#include "cli/sql_printer.h"

#include <fmt/format.h>

#include <cerrno>

#include "cli/output.h"
#include "cli/summary.h"
#include "cli/text_table.h"
#include "laketile/delta/value_internal.h"

namespace laketile::cli {
namespace {

// One row of more columns than these is shown from top to bottom.
constexpr size_t kMostColumnsAcross = 12;

std::optional<std::string> InWords(const StatementResult& result) {
  return std::visit(
      [&]<class Outcome>(const Outcome& outcome) -> std::optional<std::string> {
        if constexpr (std::is_same_v<Outcome, std::monostate>) {
          return std::nullopt;
        } else {
          std::string words = Describe(result.table, outcome, result.dry_run);
          constexpr bool kAdvises =
              std::is_same_v<Outcome, RewriteResult> || std::is_same_v<Outcome, ClusterByResult>;
          return kAdvises ? InWordsOfSql(std::move(words)) : words;
        }
      },
      result.outcome);
}

}  // namespace

void SqlPrinter::Print(const StatementResult& result) {
  const bool has_rows = !result.rows.columns().empty();
  if (as_json_) {
    if (has_rows) PrintJson(result.rows);
    return;
  }
  const std::optional<std::string> words = InWords(result);
  if (!words && !has_rows) return;
  if (printed_++ > 0) unwritten_ = "\n";
  if (!words) return PrintTable(result.rows);
  Say(stdout, std::exchange(unwritten_, {}) + *words);
}

void SqlPrinter::Finish() {
  if (!as_json_) return;
  if (printed_ == 0) {
    Say(stdout, R"({"resultSets": [], "resultSetCount": 0})"
                "\n");
    return;
  }
  unwritten_ += fmt::format("], \"resultSetCount\": {}}}\n", printed_);
  Flush();
}

void SqlPrinter::PrintJson(const Rows& rows) {
  std::vector<std::string> keys;
  for (const Field& column : rows.columns())
    keys.push_back((keys.empty() ? "{" : ", ") + ToJson(column.name) + ": ");
  unwritten_ += printed_++ == 0 ? R"({"resultSets": [{"rows": [)" : R"(, {"rows": [)";
  int64_t count = 0;
  rows.Spell(CellFormat::kJson, [&](const std::vector<TextRow>& some) {
    for (const TextRow& row : some) {
      unwritten_ += count++ == 0 ? "\n  " : ",\n  ";
      for (size_t i = 0; i < row.size(); ++i) unwritten_.append(keys[i]).append(row[i]);
      unwritten_ += '}';
    }
    if (std::ssize(unwritten_) > kMiB) Flush();
  });
  unwritten_ += fmt::format("\n], \"rowCount\": {}}}", count);
}

void SqlPrinter::PrintTable(const Rows& rows) {
  TextRow names;
  std::string alignments;
  for (const Field& column : rows.columns()) {
    names.push_back(column.name);
    alignments += IsNumeric(column.type) ? '>' : '<';
  }
  bool is_first = true;
  rows.Spell(CellFormat::kText, [&](std::vector<TextRow> some) {
    if (is_first && some.size() == 1 && names.size() > kMostColumnsAcross) {
      std::vector<TextRow> pairs;
      for (size_t i = 0; i < names.size(); ++i) pairs.push_back({names[i], some[0][i]});
      unwritten_ += Tabulate("<<", pairs);
    } else {
      if (is_first) some.insert(some.begin(), names);
      unwritten_ += Tabulate(alignments, some);
    }
    is_first = false;
    Flush();
  });
}

// Rows are what was asked for, so it is a failure if they are not written.
void SqlPrinter::Flush() {
  if (Say(stdout, std::exchange(unwritten_, {}))) return;
  throw Error(ErrorCode::kIo,
              fmt::format("cannot print the rows: {}", std::generic_category().message(errno)),
              "What the statements have changed stands.");
}

}  // namespace laketile::cli
