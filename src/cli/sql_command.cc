// `laketile sql`: where its statements come from.

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>

#include "cli/interrupt.h"
#include "cli/output.h"
#include "cli/sql_printer.h"

namespace laketile::cli {
namespace {

// It stops a little past the limit, which RunSql then tells of.
std::string ReadScript(std::istream& input, const std::string& name) {
  const InterruptGuard::Pause waiting;
  std::string text;
  std::string piece(kMiB, '\0');
  while (input && std::ssize(text) <= kMaxSqlBytes) {
    input.read(piece.data(), std::ssize(piece));
    text.append(piece, 0, input.gcount());
  }
  if (!input && !input.eof()) {
    throw Error(errno == ENOENT ? ErrorCode::kFileNotFound : ErrorCode::kIo,
                fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)),
                "Give -f a file of statements.");
  }
  return text;
}

void RunScript(SqlSession& session, std::string_view text, bool as_json) {
  std::optional<ProgressBar> bar(std::in_place, "Running");
  session.run.on_progress = [&bar](double share) {
    if (bar) bar->Show(share);
  };
  SqlPrinter printer(as_json);
  RunSql(session, text, [&](const StatementResult& result) {
    bar.reset();
    PrintWarnings({}, result.warnings);
    printer.Print(result);
    bar.emplace("Running");
  });
  printer.Finish();
}

// Empty at the end of the input.
std::optional<std::string> Ask() {
  const InterruptGuard::Pause waiting;
  std::string text;
  for (std::string line; text.empty() || !EndsStatement(text); text += line + '\n') {
    Say(stderr, text.empty() ? "laketile> " : "     ...> ");
    if (std::getline(std::cin, line)) continue;
    // Half a statement may mean far more than the whole, as a DELETE without its WHERE does.
    Say(stderr, text.empty() ? "\n" : "\nThat statement had no semicolon, and was not run.\n");
    return std::nullopt;
  }
  return text;
}

void Prompt(SqlSession& session, bool as_json) {
  Say(stderr, fmt::format("laketile {}. End a statement with a semicolon, and leave with Ctrl-D.\n",
                          Version()));
  while (!InterruptGuard::WasToldToEnd()) {
    const std::optional<std::string> text = Ask();
    if (!text) return;
    try {
      RunScript(session, *text, as_json);
    } catch (const Error& error) {
      Say(stderr, fmt::format("{}\n", error.what()));
    }
  }
}

}  // namespace

void RunStatements(const Invocation& invocation, const SqlOptions& options) {
  SqlSession session{
      .lakehouse = options.lakehouse, .run = invocation.run, .open_store = invocation.open_store};
  if (options.statements) return RunScript(session, *options.statements, invocation.json);
  if (options.file) {
    std::ifstream file(*options.file, std::ios::binary);
    return RunScript(session, ReadScript(file, *options.file), invocation.json);
  }
  if (isatty(STDIN_FILENO) != 0) return Prompt(session, invocation.json);
  RunScript(session, ReadScript(std::cin, "standard input"), invocation.json);
}

}  // namespace laketile::cli
