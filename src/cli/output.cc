#include "cli/output.h"

#include <fmt/format.h>

namespace laketile::cli {

bool Say(std::FILE* stream, const std::string& text) {
  return std::fputs(text.c_str(), stream) >= 0 && std::fflush(stream) == 0;
}

void Print(const Invocation& invocation, const std::string& text) {
  if (invocation.transcript != nullptr) invocation.transcript->text += text;
  if (invocation.transcript == nullptr && !invocation.json) Say(stdout, text);
}

void PrintWarnings(const Invocation& invocation, const std::vector<std::string>& warnings) {
  if (invocation.transcript != nullptr) {
    invocation.transcript->warnings = warnings;
    return;
  }
  for (const std::string& warning : warnings) Say(stderr, fmt::format("Warning: {}.\n", warning));
}

}  // namespace laketile::cli
