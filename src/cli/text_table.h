#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace laketile::cli {

using TextRow = std::vector<std::string>;

/// Indented lines of aligned cells. `alignments` has a '<' or a '>' for each column.
[[nodiscard]] std::string Tabulate(std::string_view alignments, const std::vector<TextRow>& rows);

}  // namespace laketile::cli
