#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace laketile {

using Json = nlohmann::ordered_json;

template <class T>
[[nodiscard]] Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

/// A path need not be UTF-8, and JSON must.
[[nodiscard]] inline std::string Dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace laketile
