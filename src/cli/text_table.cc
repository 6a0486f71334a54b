#include "cli/text_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "laketile/base/text_internal.h"

namespace laketile::cli {

std::string Tabulate(std::string_view alignments, const std::vector<TextRow>& rows) {
  std::vector<size_t> widths(alignments.size());
  for (const TextRow& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max<size_t>(
          widths[i], row[i].size() - std::ranges::count_if(row[i], IsUtf8Continuation));
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += i == 0 ? "  " : "   ";
      line += alignments[i] == '<' ? fmt::format("{:<{}}", Printable(row[i]), widths[i])
                                   : fmt::format("{:>{}}", Printable(row[i]), widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace laketile::cli
