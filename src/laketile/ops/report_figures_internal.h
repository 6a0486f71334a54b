#pragma once

#include <string>
#include <string_view>

#include "laketile/plan/key_map.h"
#include "laketile/plan/table_health.h"

namespace laketile {

/// Safe as the text of an element, and within a quoted attribute.
[[nodiscard]] std::string EscapeHtml(std::string_view text);

[[nodiscard]] std::string HistogramHtml(const Histogram& histogram, std::string_view caption);

/// A picture for each two axes of the map, with what they show in words.
[[nodiscard]] std::string KeyMapHtml(const KeyMap& map);

}  // namespace laketile
