#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/progress_bar.h"

namespace laketile::cli {

/// False if it could not be written, as into a closed pipe. That must not pass for a failure of
/// work that is done.
bool Say(std::FILE* stream, const std::string& text);

/// Words for people, which --json leaves out.
void Print(const Invocation& invocation, const std::string& text);

void PrintWarnings(const Invocation& invocation, const std::vector<std::string>& warnings);

/// Runs an operation under a progress bar, which is gone before the warnings are printed.
template <class Operation>
auto Watch(const Invocation& invocation, const char* label, Operation operation) {
  std::optional<ProgressBar> bar;
  RunOptions watched = invocation.run;
  if (invocation.transcript == nullptr)
    watched.on_progress = [&shown = bar.emplace(label)](double share) { shown.Show(share); };
  auto result = operation(watched);
  bar.reset();
  PrintWarnings(invocation, result.warnings);
  return result;
}

}  // namespace laketile::cli
